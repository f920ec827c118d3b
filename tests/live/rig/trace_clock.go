package rig

import (
	"bytes"
	"encoding/binary"
	"os"
	"testing"
	"time"
)

// These rewrite a Go trace as if its machine's clock had been another, which no test can make a real one be.

// The parts of Go's trace format that carry a time of their own.
const (
	traceHeaderSize  = 16
	eventBatch       = 1
	cpuSamples       = 6
	syncEvents       = 50
	endOfGeneration  = 52
	numbersInASample = 5
	nanosPerTick     = 64
)

// StepClockBack has the clock go back by about 6 seconds after the first second.
func StepClockBack(t *testing.T, path string) {
	const step = 100_000_000
	moveBatches(t, path, func(isFirstGeneration bool) int64 {
		if isFirstGeneration {
			return 0
		}
		return -step
	}, func(payload []byte) []byte { return payload })
}

// ShiftClocks puts every clock in the trace ahead by whole seconds.
func ShiftClocks(t *testing.T, path string, by time.Duration) {
	moveBatches(t, path, func(bool) int64 { return int64(by / nanosPerTick) }, func(payload []byte) []byte {
		if len(payload) == 0 || payload[0] != syncEvents {
			return payload
		}
		// The frequency's event, and then the snapshot's, whose type and delay come before the clocks.
		const monotonic, wallSeconds = 4, 5
		numbers := readNumbers(t, bytes.NewBuffer(payload[1:]), 7)
		numbers[monotonic] += uint64(by)
		numbers[wallSeconds] += uint64(by / time.Second)
		return appendNumbers([]byte{syncEvents}, numbers...)
	})
}

func moveBatches(t *testing.T, path string, ticks func(isFirstGeneration bool) int64, alter func([]byte) []byte) {
	original, err := os.ReadFile(path)
	Must(t, err)
	altered := bytes.Clone(original[:traceHeaderSize])
	var firstGeneration uint64
	for input := bytes.NewBuffer(original[traceHeaderSize:]); input.Len() > 0; {
		kind := input.Next(1)[0]
		altered = append(altered, kind)
		if kind == endOfGeneration {
			continue
		}
		if kind != eventBatch {
			t.Fatalf("%s has a batch of kind %d", path, kind)
		}
		header := readNumbers(t, input, 4)
		generation, thread, start, payload := header[0], header[1], header[2], input.Next(int(header[3]))
		if firstGeneration == 0 {
			firstGeneration = generation
		}
		by := uint64(ticks(generation == firstGeneration))
		payload = alter(moveSamples(t, payload, by))
		altered = append(appendNumbers(altered, generation, thread, start+by, uint64(len(payload))), payload...)
	}
	Must(t, os.WriteFile(path, altered, 0o600))
}

func moveSamples(t *testing.T, payload []byte, by uint64) []byte {
	if len(payload) == 0 || payload[0] != cpuSamples {
		return payload
	}
	altered := []byte{cpuSamples}
	for input := bytes.NewBuffer(payload[1:]); input.Len() > 0; {
		altered = append(altered, input.Next(1)...)
		sample := readNumbers(t, input, numbersInASample)
		sample[0] += by
		altered = appendNumbers(altered, sample...)
	}
	return altered
}

func readNumbers(t *testing.T, input *bytes.Buffer, count int) (numbers []uint64) {
	for range count {
		number, err := binary.ReadUvarint(input)
		Must(t, err)
		numbers = append(numbers, number)
	}
	return numbers
}

func appendNumbers(to []byte, numbers ...uint64) []byte {
	for _, number := range numbers {
		to = binary.AppendUvarint(to, number)
	}
	return to
}
