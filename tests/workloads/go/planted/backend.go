package main

import (
	"io"
	"log"
	"net/http"
	"time"
)

// Cases call the client themselves and not through a shared wrapper, so that the
// function blamed for a wait tells the plant from the decoy.
var backend = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}

// answerIn is a backend URL that takes this long to answer.
func answerIn(delay time.Duration) string {
	return *backendURL + "/delay/" + delay.String()
}

func discard(response *http.Response, err error) {
	check(err)
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	check(err)
}

// check ends the service, since a run with errors would not show what was planted.
func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// fetchProfile is the decoy of the cases that a total of waiting time gets wrong.
func fetchProfile() {
	discard(backend.Get(answerIn(steadyWait)))
}
