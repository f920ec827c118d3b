package dotnet

import (
	"encoding/binary"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func ipcAnswer(id byte, payload []byte) []byte {
	header := binary.LittleEndian.AppendUint16([]byte("DOTNET_IPC_V1\x00"), uint16(20+len(payload)))
	return append(append(header, 0xff, id, 0, 0), payload...)
}

// fakeRuntime returns the id of an idle process, on whose diagnostics socket every command gets one answer.
func fakeRuntime(t *testing.T, answer []byte) string {
	t.Helper()
	folder := shortTempDir(t)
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
			_, _ = connection.Read(make([]byte, 1024))
			_, _ = connection.Write(answer)
			_ = connection.Close()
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
		watch(t, fakeRuntime(t, answer)).refuses(words)
	}
}
