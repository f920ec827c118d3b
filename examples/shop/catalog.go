package main

import (
	"math"
	"math/rand"
	"slices"
)

const (
	productCount = 200
	basketSize   = 4
)

// tastes places each product in a space where similar products are close.
var tastes = func() (all [productCount][2048]float32) {
	random := rand.New(rand.NewSource(1))
	for product := range all {
		for axis := range all[product] {
			all[product][axis] = random.Float32()
		}
	}
	return all
}()

func basketOf(customer int) []int {
	items := make([]int, basketSize)
	for i := range items {
		items[i] = (customer%productCount + 37*i) % productCount
	}
	return items
}

// recommend finds the product nearest to the basket. It is most of the shop's
// CPU time, but costs every cart the same, so it does not explain the slow ones.
func recommend(items []int) int {
	best, bestDistance := 0, float32(math.MaxFloat32)
	for candidate := range tastes {
		if slices.Contains(items, candidate) {
			continue
		}
		var distance float32
		for _, item := range items {
			for axis, taste := range &tastes[item] {
				gap := taste - tastes[candidate][axis]
				distance += gap * gap
			}
		}
		if distance < bestDistance {
			best, bestDistance = candidate, distance
		}
	}
	return best
}
