package git

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func encodePacket(payload string) string { return fmt.Sprintf("%04x%s", len(payload)+4, payload) }

func TestTruncatedResponsePreservesCause(t *testing.T) {
	_, objects := buildReleases("one", "v1")
	pack := encodePack(objects)
	truncated := encodePacket("packfile\n") + encodePacket("\x01"+string(pack[:len(pack)/2]))
	for response, expectedError := range map[string]string{
		truncated + encodePacket("\x03out of memory"): "remote error: out of memory",
		truncated + encodePacket("ERR shutting down"): "remote error: shutting down",
		truncated + encodePacket("\x09?"):             errProtocol.Error(),
		truncated + flushPacket:                       errTruncated.Error(),
		truncated + "00":                              errTruncated.Error(),
		truncated:                                     errTruncated.Error(),
		"<html>":                                      errProtocol.Error(),
	} {
		_, err := readFetchResponse(strings.NewReader(response), assumedCapabilities, 1<<20, nil)
		assertErrorContains(t, err, expectedError)
	}
	// Only a broken connection is retried.
	failingReader := io.MultiReader(strings.NewReader(encodePacket("unpack ok\n")), iotest.ErrReader(errConnectionClosed))
	if _, err := readStatusReport(failingReader, capabilities{"report-status"}); !errors.Is(err, errConnectionClosed) {
		t.Errorf("a truncated status report: %v", err)
	}
	pack[len(pack)-1]++
	if _, err := readPack(bytes.NewReader(pack), 1<<20, nil); !errors.Is(err, errCorrupt) {
		t.Errorf("a pack with a wrong checksum: %v", err)
	}
}
