//go:build !go1.25

package main

import "net/http"

func saveSlow(http.Handler) http.Handler { panic("a flight recorder needs Go 1.25") }
