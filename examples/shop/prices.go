package main

import (
	"encoding/json"
	"log"
	"net/http"
	"sync"
	"time"
)

// priceList is the shop's copy of the supplier's prices.
type priceList struct {
	url   string
	mu    sync.Mutex
	cents [productCount]int
}

func (p *priceList) total(items []int) (cents int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, item := range items {
		cents += p.cents[item]
	}
	return cents
}

// reload has the planted mistake: it holds the lock while it waits for the
// supplier, so every cart that arrives meanwhile waits too. The fix is to fetch
// first, and lock only to swap the prices in.
func (p *priceList) reload() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	response, err := http.Get(p.url)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return json.NewDecoder(response.Body).Decode(&p.cents)
}

func (p *priceList) keepFresh(interval time.Duration) {
	for range time.Tick(interval) {
		if err := p.reload(); err != nil {
			log.Print("keeping the old prices: ", err)
		}
	}
}
