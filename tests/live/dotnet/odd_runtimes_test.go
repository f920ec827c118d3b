package dotnet

import (
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"longpole/tests/live/rig"
)

func ipcAnswer(id byte, payload []byte) []byte {
	header := binary.LittleEndian.AppendUint16([]byte("DOTNET_IPC_V1\x00"), uint16(20+len(payload)))
	return append(append(header, 0xff, id, 0, 0), payload...)
}

// fakeRuntime returns the id of an idle process, whose diagnostics socket is served by the test.
func fakeRuntime(t *testing.T, serve func(connection net.Conn, command []byte)) string {
	t.Helper()
	folder := rig.ShortTempDir(t)
	p := start(t, []string{"TMPDIR=" + folder}, "sh", "-c", "echo ready; read -r line")
	stat, err := os.ReadFile(filepath.Join("/proc", p.pid, "stat"))
	must(t, err)
	startTime := strings.Fields(string(stat))[21]
	listener, err := net.Listen("unix", filepath.Join(folder, fmt.Sprintf("dotnet-diagnostic-%s-%s-socket", p.pid, startTime)))
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer connection.Close()
				command := make([]byte, 1024)
				// longpole first connects without a word, to see that someone listens.
				if size, err := connection.Read(command); err == nil {
					serve(connection, command[:size])
				}
			}()
		}
	}()
	return p.pid
}

func TestAnOddAnswerIsNamed(t *testing.T) {
	t.Parallel()
	for words, answer := range map[string][]byte{
		"hung up without an answer": []byte("DOTNET"),
		"does not speak":            []byte("HTTP/1.1 400 Bad Request\r\n\r\n"),
		"needs .NET 6 or later":     ipcAnswer(0xff, binary.LittleEndian.AppendUint32(nil, 0x80131385)),
		"no trace that can be read": append(ipcAnswer(0, make([]byte, 8)), "not a nettrace stream"...),
	} {
		watch(t, fakeRuntime(t, func(connection net.Conn, _ []byte) { _, _ = connection.Write(answer) })).refuses(words)
	}
}

// slowToStartSecondSession stands in front of a target, and calls meanwhile before it passes that command on.
func slowToStartSecondSession(t *testing.T, p *target, meanwhile func()) string {
	t.Helper()
	const commandSet, commandID, tracingSet, stopID = 16, 17, 2, 1
	socket := p.socket()
	var sessions atomic.Int32
	return fakeRuntime(t, func(connection net.Conn, command []byte) {
		startsSession := command[commandSet] == tracingSet && command[commandID] != stopID
		if startsSession && sessions.Add(1) == 2 {
			meanwhile()
			time.Sleep(500 * time.Millisecond)
		}
		if runtime, err := net.Dial("unix", socket); err == nil {
			defer runtime.Close()
			_, _ = runtime.Write(command)
			_, _ = io.Copy(connection, runtime)
		}
	})
}

// A watch says that it has begun as soon as its first session has, so it can be ended before the second.
func TestAWatchEndedBetweenItsSessionsStillSaves(t *testing.T) {
	t.Parallel()
	p := startPlanted(t, workstation10, "mix", 20, frequentCollections)
	expectSaved := func(w *run, saved string) {
		t.Helper()
		if code := w.exitCode(); code != 0 || w.errors.Len() > 0 {
			t.Fatalf("%v exited with %d: %s", w.command.Args, code, &w.errors)
		}
		if again := memory(t, saved); len(again.Warnings) > 0 {
			t.Errorf("the saved file gives %+v", again)
		}
		wantLetGo(t, p)
	}

	saved := filepath.Join(t.TempDir(), "closed-pipe.nettrace")
	expectSaved(launchCommand(t, "bash", "-c", `exec > >(true); wait $!; exec "$0" watch "$1" --save "$2"`,
		rig.LongpoleBinary(), slowToStartSecondSession(t, p, func() {}), saved), saved)

	saved = filepath.Join(t.TempDir(), "ctrl-c.nettrace")
	started := make(chan *run, 1)
	pid := slowToStartSecondSession(t, p, func() { _ = (<-started).command.Process.Signal(os.Interrupt) })
	w := launch(t, "watch", pid, "--save", saved)
	started <- w
	expectSaved(w, saved)
}
