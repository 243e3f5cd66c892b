package sigstoretest

import (
	"encoding/binary"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

// assertLoopbackListeners waits until process pid listens on portCount TCP ports, and fails unless all are on
// loopback. It checks nothing on systems without /proc.
func assertLoopbackListeners(t testing.TB, pid, portCount int) {
	if runtime.GOOS != "linux" {
		return
	}
	addresses := listListeningAddresses(pid)
	for deadline := time.Now().Add(5 * time.Second); len(addresses) < portCount && time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		addresses = listListeningAddresses(pid)
	}
	if len(addresses) != portCount {
		t.Fatalf("process %d listens on %q, expected %d ports", pid, addresses, portCount)
	}
	expectedPrefix := fmt.Sprintf("%08X:", binary.NativeEndian.Uint32(net.ParseIP(loopback).To4()))
	for _, address := range addresses {
		if !strings.HasPrefix(address, expectedPrefix) {
			t.Fatalf("process %d listens on %s, which is not %s", pid, address, loopback)
		}
	}
}

// listListeningAddresses returns addresses in the hexadecimal notation of /proc/net/tcp.
func listListeningAddresses(pid int) (addresses []string) {
	const addressColumn, stateColumn, inodeColumn, listenState = 1, 3, 9, "0A"
	isOpen := map[string]bool{}
	for _, descriptor := range requireValue(filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))) {
		target, _ := os.Readlink(descriptor) // it may be closed by now
		isOpen[target] = true
	}
	for _, table := range requireValue(filepath.Glob("/proc/net/tcp*")) {
		for line := range strings.Lines(string(requireValue(os.ReadFile(table)))) {
			if columns := strings.Fields(line); len(columns) > inodeColumn && columns[stateColumn] == listenState && isOpen["socket:["+columns[inodeColumn]+"]"] {
				addresses = append(addresses, columns[addressColumn])
			}
		}
	}
	return addresses
}
