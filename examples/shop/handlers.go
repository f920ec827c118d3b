package main

import (
	"encoding/json"
	"io"
	"net/http"
	"runtime/trace"
	"strconv"
)

type shop struct {
	supplierURL string
	prices      *priceList
}

type cart struct {
	Items       []int `json:"items"`
	TotalCents  int   `json:"total_cents"`
	Recommended int   `json:"recommended"`
}

func (s *shop) showCart(w http.ResponseWriter, r *http.Request) {
	ctx := r.Context()
	customer, err := strconv.ParseUint(r.FormValue("customer"), 10, 31)
	if err != nil {
		http.Error(w, "customer must be a number", http.StatusBadRequest)
		return
	}
	c := cart{Items: basketOf(int(customer))}
	trace.Logf(ctx, "cart", "customer %d, %d items", customer, len(c.Items))

	pricing := trace.StartRegion(ctx, "price items")
	c.TotalCents = s.prices.total(c.Items)
	pricing.End()

	recommending := trace.StartRegion(ctx, "recommend")
	c.Recommended = recommend(c.Items)
	recommending.End()

	json.NewEncoder(w).Encode(c)
}

func (s *shop) showProduct(w http.ResponseWriter, r *http.Request) {
	defer trace.StartRegion(r.Context(), "check stock").End()
	stock, err := http.Get(s.supplierURL + "/stock")
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer stock.Body.Close()
	io.Copy(w, stock.Body)
}
