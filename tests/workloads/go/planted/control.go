package main

import (
	"bufio"
	"encoding/json"
	"log"
	"os"
	"runtime/trace"
)

// obeyCommands answers each line of standard input with a line of JSON. Commands
// do not come over HTTP, where they would count as requests.
func obeyCommands(replies *json.Encoder, requests *meter) {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		switch command := lines.Text(); command {
		case "tracing":
			check(replies.Encode(trace.IsEnabled()))
		case "durations":
			check(replies.Encode(requests.take()))
		case "snapshot":
			check(replies.Encode(writeFlightSnapshot()))
		default:
			log.Fatalf("unknown command %q", command)
		}
	}
}
