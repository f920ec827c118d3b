package main

// The layers that every outgoing call passes through, fast or slow, as in a real service:
//
//	the case's function → (*client).get → withRetries → (*client).send → net/http

import (
	"errors"
	"io"
	"log"
	"net/http"
	"time"
)

type client struct{ http.Client }

func newClient(transport *http.Transport) *client { return &client{http.Client{Transport: transport}} }

var backend = newClient(&http.Transport{MaxIdleConnsPerHost: 64})

// answerIn is a backend URL that takes this long to answer.
func answerIn(delay time.Duration) string {
	return *backendURL + "/delay/" + delay.String()
}

// get tries the URLs in turn, until one answers.
func (c *client) get(urls ...string) {
	check(withRetries(len(urls), func(attempt int) error { return c.send(urls[attempt]) }))
}

func withRetries(attempts int, try func(attempt int) error) error {
	for attempt := 0; ; attempt++ {
		if err := try(attempt); err == nil || attempt+1 == attempts {
			return err
		}
		time.Sleep(slow)
	}
}

func (c *client) send(url string) error {
	response, err := c.Get(url)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if _, err = io.Copy(io.Discard, response.Body); err == nil && response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return err
}

// check ends the service, since a run with errors would not show what was planted.
func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// fetchProfile is the decoy of the cases that a total of waiting time gets wrong.
func fetchProfile() {
	backend.get(answerIn(steadyWait))
}
