package dotnet

import (
	"bytes"
	"encoding/binary"
	"os"
	"slices"
	"testing"
)

// Most of a short recording is the runtime's list of its methods and modules, and the modules have
// this machine's paths. This reads only the form of .nettrace that src/runtimes/dotnet/wire/writer.cpp writes.

const (
	runtimeProvider = "Microsoft-Windows-DotNETRuntime"
	rundownProvider = runtimeProvider + "Rundown"
)

type eventType struct {
	provider string
	id       uint32
}

var (
	methodInRundown = eventType{rundownProvider, 144}
	rundownEnd      = eventType{rundownProvider, 146}

	nativeOffsets = eventType{runtimeProvider, 190}
	processInfo   = eventType{"Microsoft-DotNETCore-EventPipe", 1}
)

// shrink rewrites a trace without the rundown's plain methods that are on no stack, the rest of the rundown, or
// the command line. The events of requests, and their times, stay as they are.
func shrink(t *testing.T, path string) {
	t.Helper()
	whole, err := os.ReadFile(path)
	must(t, err)
	const magicSize = len("Nettrace") + 4 + len("!FastSerialization.1")
	objects := readObjects(whole, magicSize)
	types, addresses := indexObjects(objects)

	keeps := func(event eventRow) bool {
		switch kind := types[event.typeID]; kind {
		case methodInRundown:
			start, size := little.Uint64(event.payload[16:]), little.Uint32(event.payload[24:])
			at, _ := slices.BinarySearch(addresses, start)
			isAsync := bytes.Contains(event.payload, inUTF16("MoveNext"))
			return isAsync || at < len(addresses) && addresses[at] <= start+uint64(size)
		case nativeOffsets, processInfo:
			return false
		default:
			return kind.provider != rundownProvider || kind == rundownEnd
		}
	}

	small := slices.Clone(whole[:magicSize])
	// A gap in the sequence numbers would read as lost events, so the later ones move up.
	var dropped uint32
	for _, each := range objects {
		switch each.name {
		case "EventBlock":
			var kept []eventRow
			for _, event := range readRows(each.content) {
				if event.sequence -= dropped; keeps(event) {
					kept = append(kept, event)
				} else {
					dropped++
				}
			}
			if len(kept) == 0 {
				continue
			}
			each.content = appendRows(slices.Clone(each.content[:rowsHeaderSize]), kept)
		case "SPBlock":
			sequence := each.content[len(each.content)-4:]
			little.PutUint32(sequence, little.Uint32(sequence)-dropped)
		}
		small = each.appendTo(small)
	}
	must(t, os.WriteFile(path, append(small, nullTag), 0o600))
}

func inUTF16(ascii string) (units []byte) {
	for _, letter := range []byte(ascii) {
		units = append(units, letter, 0)
	}
	return units
}

// indexObjects returns the types of event by their ids, and the addresses on all stacks, sorted.
func indexObjects(objects []object) (types map[uint64]eventType, addresses []uint64) {
	types = map[uint64]eventType{}
	for _, each := range objects {
		switch each.name {
		case "MetadataBlock":
			for _, row := range readRows(each.content) {
				record := bytes.NewBuffer(row.payload)
				id, provider := little.Uint32(record.Next(4)), ""
				for letter := record.Next(2)[0]; letter != 0; letter = record.Next(2)[0] {
					provider += string(letter)
				}
				types[uint64(id)] = eventType{provider, little.Uint32(record.Next(4))}
			}
		case "StackBlock":
			for stacks := bytes.NewBuffer(each.content[8:]); stacks.Len() > 0; {
				for range little.Uint32(stacks.Next(4)) / 8 {
					addresses = append(addresses, little.Uint64(stacks.Next(8)))
				}
			}
		}
	}
	slices.Sort(addresses)
	return types, addresses
}

var little = binary.LittleEndian

const (
	nullTag         = 1
	endTag          = 6
	traceObjectSize = 48
	rowsHeaderSize  = 20
)

// An object is the trace's header or a block. A block has a size, and is aligned to four bytes.
type object struct {
	name             string
	opening, content []byte
}

func readObjects(file []byte, at int) (objects []object) {
	for file[at] != nullTag {
		const tagsAndVersions = 3 + 4 + 4
		nameStart := at + tagsAndVersions + 4
		nameEnd := nameStart + int(little.Uint32(file[at+tagsAndVersions:]))
		next := object{name: string(file[nameStart:nameEnd]), opening: file[at : nameEnd+1]}
		at = nameEnd + 1
		size := traceObjectSize
		if next.name != "Trace" {
			size = int(little.Uint32(file[at:]))
			at = (at + 4 + 3) &^ 3
		}
		next.content = file[at : at+size]
		objects = append(objects, next)
		at += size + 1
	}
	return objects
}

func (o object) appendTo(file []byte) []byte {
	file = append(file, o.opening...)
	if o.name != "Trace" {
		file = little.AppendUint32(file, uint32(len(o.content)))
		file = append(file, make([]byte, -len(file)&3)...)
	}
	return append(append(file, o.content...), endTag)
}

// A row is written as these flags, and then the fields that differ from the row before.
const (
	hasTypeID = 1 << iota
	hasSequence
	hasThread
	hasStackID
	hasActivity
	hasRelatedActivity
	isSorted
	hasPayloadSize
)

type eventRow struct {
	typeID, captureThread, thread, stackID, ticks uint64
	sequence                                      uint32
	activity, relatedActivity                     [16]byte
	payload                                       []byte
}

func readRows(block []byte) (rows []eventRow) {
	input := bytes.NewBuffer(block[rowsHeaderSize:])
	number := func() uint64 {
		value, size := binary.Uvarint(input.Bytes())
		input.Next(size)
		return value
	}
	for row := (eventRow{}); input.Len() > 0; rows = append(rows, row) {
		flags := input.Next(1)[0]
		if flags&hasTypeID != 0 {
			row.typeID = number()
		}
		if row.sequence++; flags&hasSequence != 0 {
			row.sequence += uint32(number())
			row.captureThread = number()
			number() // The processor.
		}
		if flags&hasThread != 0 {
			row.thread = number()
		}
		if flags&hasStackID != 0 {
			row.stackID = number()
		}
		row.ticks += number()
		if flags&hasActivity != 0 {
			row.activity = [16]byte(input.Next(16))
		}
		if flags&hasRelatedActivity != 0 {
			row.relatedActivity = [16]byte(input.Next(16))
		}
		size := len(row.payload)
		if flags&hasPayloadSize != 0 {
			size = int(number())
		}
		row.payload = input.Next(size)
	}
	return rows
}

func appendRows(block []byte, rows []eventRow) []byte {
	var last eventRow
	for _, row := range rows {
		flagsAt := len(block)
		block = append(block, isSorted)
		write := func(flag byte, differs bool, field []byte) {
			if differs {
				block[flagsAt] |= flag
				block = append(block, field...)
			}
		}
		write(hasTypeID, row.typeID != last.typeID, varints(row.typeID))
		write(hasSequence, row.sequence != last.sequence+1 || row.captureThread != last.captureThread,
			varints(uint64(row.sequence-last.sequence-1), row.captureThread, 0))
		write(hasThread, row.thread != last.thread, varints(row.thread))
		write(hasStackID, row.stackID != last.stackID, varints(row.stackID))
		block = append(block, varints(row.ticks-last.ticks)...)
		write(hasActivity, row.activity != last.activity, row.activity[:])
		write(hasRelatedActivity, row.relatedActivity != last.relatedActivity, row.relatedActivity[:])
		write(hasPayloadSize, len(row.payload) != len(last.payload), varints(uint64(len(row.payload))))
		block = append(block, row.payload...)
		last = row
	}
	return block
}

func varints(numbers ...uint64) (encoded []byte) {
	for _, number := range numbers {
		encoded = binary.AppendUvarint(encoded, number)
	}
	return encoded
}
