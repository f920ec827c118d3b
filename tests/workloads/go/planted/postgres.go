//go:build debian

package main

// The request waits for a real PostgreSQL, through database/sql and lib/pq.

import (
	"context"
	"database/sql"
	"flag"
	"net/http"

	_ "github.com/lib/pq"
)

var postgresPort = flag.String("postgres", "", "port of a PostgreSQL on 127.0.0.1")

func init() {
	cases["postgres-slow-query"] = plant{handler: serveHistory, start: func() { connect(32) }}
	cases["postgres-row-lock"] = plant{handler: servePurchase, start: startStocktaking}
	cases["postgres-n-plus-one"] = plant{handler: serveBasket, start: func() { connect(32) }}
	cases["postgres-pool"] = plant{handler: serveCustomer, start: startExports}
}

func connect(connections int) {
	var err error
	database, err = sql.Open("postgres", "host=127.0.0.1 user=postgres sslmode=disable port="+*postgresPort)
	check(err)
	database.SetMaxOpenConns(connections)
	database.SetMaxIdleConns(connections)
	_, err = database.Exec(`DROP TABLE IF EXISTS stock; CREATE TABLE stock (id int PRIMARY KEY, units int);
		INSERT INTO stock VALUES (1, 1000000), (2, 1000000)`)
	check(err)

	// A pool that opens connections as a stall fills it would add their cost as a second cause.
	var opened []*sql.Conn
	for range connections {
		connection, err := database.Conn(context.Background())
		check(err)
		opened = append(opened, connection)
	}
	for _, connection := range opened {
		check(connection.Close())
	}
}

// loadCustomer is the decoy.
func loadCustomer(ctx context.Context) {
	query(ctx, "SELECT units FROM stock, pg_sleep($1) WHERE id = 2", steadyWait.Seconds())
}

func serveHistory(_ http.ResponseWriter, r *http.Request) {
	loadCustomer(r.Context())
	if unlucky() {
		searchOrders(r.Context())
	}
}

func searchOrders(ctx context.Context) {
	query(ctx, "SELECT id FROM stock, pg_sleep($1)", slow.Seconds())
}

// query is the repository that every statement passes through.
func query(ctx context.Context, statement string, arguments ...any) {
	rows, err := database.QueryContext(ctx, statement, arguments...)
	check(err)
	defer rows.Close()
	for rows.Next() {
	}
	check(rows.Err())
}

func serveBasket(_ http.ResponseWriter, r *http.Request) {
	loadCustomer(r.Context())
	loadBasketLines(r.Context(), itemCount())
}

func loadBasketLines(ctx context.Context, count int) {
	for range count {
		query(ctx, "SELECT units FROM stock, pg_sleep($1) WHERE id = 2", quick.Seconds())
	}
}

// servePurchase waits inside the database, so a trace shows who waits but not who holds the row.
func servePurchase(_ http.ResponseWriter, r *http.Request) {
	loadCustomer(r.Context())
	reserveUnit(r.Context())
}

func reserveUnit(ctx context.Context) {
	query(ctx, "UPDATE stock SET units = units - $1 WHERE id = 1", 1)
}

func startStocktaking() {
	connect(32)
	periodically(func() {
		transaction, err := database.Begin()
		check(err)
		if !*removed {
			_, err = transaction.Exec("SELECT units FROM stock WHERE id = 1 FOR UPDATE")
			check(err)
		}
		chargeCard()
		check(transaction.Commit())
	})
}

func serveCustomer(_ http.ResponseWriter, r *http.Request) { loadCustomer(r.Context()) }

// startExports fills the pool. The fix is a pool with room for the exports.
func startExports() {
	if *removed {
		connect(8)
	} else {
		connect(4)
	}
	periodically(func() { fanOut(exportLedger, exportLedger, exportLedger, exportLedger) })
}

func exportLedger() {
	query(context.Background(), "SELECT pg_sleep($1)", slow.Seconds())
}
