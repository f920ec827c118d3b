package main

// The request waits for a pool that batch work has filled.

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net/http"
)

const poolSize = 2

var jobs = make(chan func(), 64)

func serveThumbnail(http.ResponseWriter, *http.Request) {
	done := make(chan struct{})
	jobs <- func() {
		encodeThumbnail()
		close(done)
	}
	<-done
	fetchProfile()
}

func encodeThumbnail() { digest(quick) }

func startWorkers() {
	for range poolSize {
		go func() {
			for job := range jobs {
				job()
			}
		}()
	}
	periodically(func() {
		for range poolSize {
			if *removed {
				go sendNewsletter() // off the requests' pool
			} else {
				jobs <- sendNewsletter
			}
		}
	})
}

func sendNewsletter() { backend.get(answerIn(slow)) }

var database *sql.DB

func serveBalance(http.ResponseWriter, *http.Request) {
	readBalance()
	fetchProfile()
}

func readBalance() {
	_, err := database.Exec("SELECT balance")
	check(err)
}

func openDatabase() {
	database = sql.OpenDB(memoryDatabase{})
	database.SetMaxOpenConns(poolSize)
	periodically(func() { fanOut(settlePayment, settlePayment) })
}

// settlePayment keeps a connection while it calls the card network. The fix
// calls first.
func settlePayment() {
	if *removed {
		chargeCard()
	}
	connection, err := database.Conn(context.Background())
	check(err)
	defer connection.Close()
	if !*removed {
		chargeCard()
	}
	_, err = connection.ExecContext(context.Background(), "UPDATE payments")
	check(err)
}

func chargeCard() { backend.get(answerIn(slow)) }

// memoryDatabase is the least driver that puts database/sql's real pool to work.
type memoryDatabase struct{}

func (d memoryDatabase) Connect(context.Context) (driver.Conn, error) { return d, nil }
func (d memoryDatabase) Open(string) (driver.Conn, error)             { return d, nil }
func (d memoryDatabase) Driver() driver.Driver                        { return d }
func (memoryDatabase) Prepare(string) (driver.Stmt, error)            { return nil, errors.ErrUnsupported }
func (memoryDatabase) Begin() (driver.Tx, error)                      { return nil, errors.ErrUnsupported }
func (memoryDatabase) Close() error                                   { return nil }

func (memoryDatabase) ExecContext(context.Context, string, []driver.NamedValue) (driver.Result, error) {
	digest(quick)
	return driver.RowsAffected(1), nil
}
