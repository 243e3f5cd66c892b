package git

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"

	"github.com/promptspm/prompts/schema"
)

const (
	flushPacket     = "0000"
	delimiterPacket = "0001"
)

var (
	errProtocol = errors.New("the response is not valid git protocol")
	// errTruncated is a premature EOF on an intact connection, as when the process behind an HTTP server exits. A
	// broken connection is errConnectionClosed.
	errTruncated = errors.New("the response is truncated")
)

// A packetWriter buffers pkt-lines, and keeps the first encoding error.
type packetWriter struct {
	bytes.Buffer
	err error
}

func (r *packetWriter) writeLine(text string) { r.writePacket(text + "\n") }

func (r *packetWriter) writePacket(payload string) {
	r.err = cmp.Or(r.err, pktline.NewEncoder(r).EncodeString(payload))
}

// A stickyReader keeps the first error of r, which go-git's decoders reword or drop, and does not read r again.
type stickyReader struct {
	r           io.Reader
	err         error
	isExhausted bool // the last Read returned err
}

func (s *stickyReader) Read(p []byte) (n int, err error) {
	if s.err == nil {
		n, s.err = s.r.Read(p)
	}
	if s.isExhausted = n == 0 && s.err != nil; s.isExhausted {
		return 0, s.err
	}
	return n, nil
}

// findCause maps a decoder's err to the server's ERR line, the read error, or else errMalformed.
func (s *stickyReader) findCause(err, errMalformed error) error {
	switch line, isErrorLine := errors.AsType[*pktline.ErrorLine](err); {
	case isErrorLine:
		return newRemoteError(line.Text)
	case !s.isExhausted:
		return fmt.Errorf("%w: %.200s", errMalformed, sanitizeMessage(err.Error()))
	case errors.Is(s.err, io.EOF):
		return errTruncated
	}
	return s.err
}

// A packetReader reads the pkt-lines of a response.
type packetReader struct {
	source  *stickyReader
	r       *bufio.Reader
	scanner *pktline.Scanner
}

func newPacketReader(r io.Reader) *packetReader {
	source := &stickyReader{r: r}
	buffered := bufio.NewReaderSize(source, 16<<10)
	return &packetReader{source, buffered, pktline.NewScanner(buffered)}
}

// readLine returns a line without its newline, or io.EOF at a flush packet.
func (p *packetReader) readLine() (string, error) {
	if !p.scanner.Scan() {
		return "", p.source.findCause(p.scanner.Err(), errProtocol)
	}
	if len(p.scanner.Bytes()) == 0 {
		return "", io.EOF
	}
	return strings.TrimSuffix(string(p.scanner.Bytes()), "\n"), nil
}

// readSection yields the lines up to the next flush, or one error.
func (p *packetReader) readSection() iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for {
			line, err := p.readLine()
			if errors.Is(err, io.EOF) || !yield(line, err) || err != nil {
				return
			}
		}
	}
}

// skipToPack reads past the last line before the pack of a fetch response.
func (p *packetReader) skipToPack(isV2 bool) error {
	for {
		if head, _ := p.r.Peek(4); isV2 && string(head) == delimiterPacket { // which the scanner rejects
			_, _ = p.r.Discard(4) // the bytes are buffered
		}
		line, err := p.readLine()
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		// With multi_ack, "ACK <id> <status>" is intermediate, and "ACK <id>" is final.
		isFinalAck := line == "NAK" || strings.HasPrefix(line, "ACK ") && len(strings.Fields(line)) == 2
		if isV2 && line == "packfile" || !isV2 && isFinalAck {
			return nil
		}
	}
}

// demuxSideband returns the data channel of a multiplexed section, and copies the progress channel to messages.
func (p *packetReader) demuxSideband(messages io.Writer) io.Reader {
	demuxer := sideband.NewDemuxer(sideband.Sideband64k, p.r)
	demuxer.Progress = messages
	return &stickyReader{r: readerFunc(func(out []byte) (int, error) {
		n, err := demuxer.Read(out)
		if err == nil || errors.Is(err, io.EOF) && !p.source.isExhausted {
			return n, err
		}
		if text, ok := strings.CutPrefix(err.Error(), "unexpected error: "); ok { // go-git has no error type for this channel
			return n, newRemoteError(text)
		}
		return n, p.source.findCause(err, errProtocol)
	})}
}

// newRemoteError converts a server's error message to an error.
func newRemoteError(text string) error {
	lower := strings.ToLower(text)
	for _, phrase := range []string{"does not appear to be a git repository", "repository not found", "repository not exported", "no such repository", "could not be found", "repository does not exist"} {
		if strings.Contains(lower, phrase) {
			return newNotFoundError(sanitizeMessage(text))
		}
	}
	err := schema.Errorf("remote error: %s", sanitizeMessage(text))
	if strings.Contains(lower, "not our ref") {
		return err.WithHint("the tag or branch was deleted or moved, or a mirror is out of date")
	}
	return err
}
