package main

// The work is a job on a queue, and the HTTP request only submits it.

import (
	"context"
	"net/http"
	"runtime/trace"
)

var (
	submitted = make(chan *trace.Task, 64)
	messages  = make(chan struct{}, 64)
)

// serveSubmission begins a task that a worker ends. The plant comes before the
// handover, while the workers are busy with other tasks.
func serveSubmission(http.ResponseWriter, *http.Request) {
	_, task := trace.NewTask(context.Background(), "submission")
	if unlucky() {
		scanAttachment()
	}
	submitted <- task
}

func scanAttachment() { backend.get(answerIn(slow)) }

func startSubmissionWorkers() {
	for range 4 {
		go func() {
			for task := range submitted {
				fetchProfile()
				task.End()
			}
		}()
	}
}

func servePublish(http.ResponseWriter, *http.Request) { messages <- struct{}{} }

func startConsumers() {
	for range 4 {
		go func() {
			for range messages {
				handleMessage()
			}
		}()
	}
}

// handleMessage has no task, and is found with --handler.
func handleMessage() {
	fetchProfile()
	if unlucky() {
		sendNewsletter()
	}
}
