package planted

import (
	"bytes"
	"encoding/binary"
	"os"
	"testing"
)

// The parts of Go's trace format that carry a time of their own.
const (
	traceHeaderSize  = 16
	eventBatch       = 1
	cpuSamples       = 6
	endOfGeneration  = 52
	numbersInASample = 5
	clockStep        = 100_000_000 // In ticks: about 6 seconds.
)

// stepClockBack rewrites a trace as if its clock had gone back after the first second,
// which no test can make a real machine's do.
func stepClockBack(t *testing.T, path string) {
	original, err := os.ReadFile(path)
	must(t, err)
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
		if generation > firstGeneration {
			start -= clockStep
			payload = stepSamplesBack(t, payload)
		}
		altered = append(appendNumbers(altered, generation, thread, start, uint64(len(payload))), payload...)
	}
	must(t, os.WriteFile(path, altered, 0o600))
}

func stepSamplesBack(t *testing.T, payload []byte) []byte {
	if len(payload) == 0 || payload[0] != cpuSamples {
		return payload
	}
	altered := []byte{cpuSamples}
	for input := bytes.NewBuffer(payload[1:]); input.Len() > 0; {
		altered = append(altered, input.Next(1)...)
		sample := readNumbers(t, input, numbersInASample)
		sample[0] -= clockStep
		altered = appendNumbers(altered, sample...)
	}
	return altered
}

func readNumbers(t *testing.T, input *bytes.Buffer, count int) (numbers []uint64) {
	for range count {
		number, err := binary.ReadUvarint(input)
		must(t, err)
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
