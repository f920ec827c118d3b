// Shop is a small service with a slow tail on GET /cart. To find out why:
//
//	go run ./examples/shop -load 30s &
//	longpole latency localhost:6060
//
// A CPU profile points at recommend, which every cart pays for. The slow carts
// are slow for another reason, which is in prices.go.
package main

import (
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	_ "net/http/pprof" // serves /debug/pprof/trace, which longpole reads
	"time"

	"longpole/examples/tracetask"
)

func main() {
	port := flag.Int("port", 6060, "loopback port for the shop and /debug/pprof/; 0 picks one")
	load := flag.Duration("load", 0, "send customers for this long, then exit")
	outsideOf := flag.String("outside-of", "", "(internal) play the supplier and customers of the shop at this URL")
	flag.Parse()
	if *outsideOf != "" {
		playOutsideWorld(*outsideOf, *load)
		return
	}

	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", *port))
	if err != nil {
		log.Fatal(err)
	}
	shopURL := "http://" + listener.Addr().String()
	outside, supplierURL, err := startOutsideWorld(shopURL, *load)
	if err != nil {
		log.Fatal(err)
	}

	s := &shop{supplierURL: supplierURL, prices: &priceList{url: supplierURL + "/prices"}}
	if err := s.prices.reload(); err != nil {
		log.Fatal(err)
	}
	go s.prices.keepFresh(900 * time.Millisecond)

	http.HandleFunc("GET /cart", s.showCart)
	http.HandleFunc("GET /products/{id}", s.showProduct)
	go func() { log.Fatal(http.Serve(listener, tracetask.Wrap(http.DefaultServeMux))) }()

	fmt.Println(shopURL)
	if err := outside.Wait(); err != nil {
		log.Fatal(err)
	}
}
