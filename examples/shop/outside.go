package main

// The supplier and the customers run in a second process, so that the shop's
// trace holds only the shop.

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"math/rand"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"time"
)

func startOutsideWorld(shopURL string, load time.Duration) (outside *exec.Cmd, supplierURL string, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, "", err
	}
	outside = exec.Command(self, "-outside-of", shopURL, "-load", load.String())
	outside.Stderr = os.Stderr
	// The child exits when this pipe closes, so it cannot outlive the shop.
	if _, err := outside.StdinPipe(); err != nil {
		return nil, "", err
	}
	output, err := outside.StdoutPipe()
	if err != nil {
		return nil, "", err
	}
	if err := outside.Start(); err != nil {
		return nil, "", err
	}
	_, err = fmt.Fscanln(output, &supplierURL)
	return outside, supplierURL, err
}

func playOutsideWorld(shopURL string, load time.Duration) {
	fmt.Println(httptest.NewServer(newSupplier()).URL)
	if load > 0 {
		go sendCustomers(shopURL)
		time.AfterFunc(load, func() { os.Exit(0) })
	}
	io.Copy(io.Discard, os.Stdin)
}

func newSupplier() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /prices", func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(40 * time.Millisecond)
		var cents [productCount]int
		for product := range cents {
			cents[product] = 100 + rand.Intn(5000)
		}
		json.NewEncoder(w).Encode(cents)
	})
	mux.HandleFunc("GET /stock", func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(2 * time.Millisecond)
		fmt.Fprintf(w, "{\"in_stock\": %d}\n", rand.Intn(20))
	})
	return mux
}

// sendCustomers sends 160 requests a second, three in four of them for a cart.
func sendCustomers(shopURL string) {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 16}, Timeout: 5 * time.Second}
	for range time.Tick(time.Second / 160) {
		url := fmt.Sprintf("%s/cart?customer=%d", shopURL, rand.Intn(10000))
		if rand.Intn(4) == 0 {
			url = fmt.Sprintf("%s/products/%d", shopURL, rand.Intn(productCount))
		}
		go func() {
			response, err := client.Get(url)
			if err != nil {
				log.Print(err)
				return
			}
			defer response.Body.Close()
			io.Copy(io.Discard, response.Body)
		}()
	}
}
