package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/promptspm/prompts/schema"
)

const (
	uploadPack  = "git-upload-pack"
	receivePack = "git-receive-pack"

	sha256Capability = "object-format=sha256"

	maxListingBytes = 128 << 20 // about a million annotated tags
	maxListedRefs   = 1_000_000
	// A server compares every ref with every prefix, so a larger set is sent as fewer, shorter prefixes.
	maxPrefixes = 256
)

// A conn carries git's smart protocol. Each readResponse function must consume the whole response.
type conn interface {
	// startService starts a new session of service and reads its advertisement.
	startService(ctx context.Context, service string, readResponse func(io.Reader) error) error
	// sendRequest sends request to service and reads the response.
	sendRequest(ctx context.Context, service string, isV2 bool, request []byte, readResponse func(io.Reader) error) error
	close()
}

// A smartTransport implements protocol v2, and falls back to v0.
type smartTransport struct {
	client          *Client
	config          config
	conn            conn
	stateless       bool         // requests are independent, as over HTTP
	uploadCaps      capabilities // nil until upload-pack's advertisement is read
	unconfirmedRefs []Ref        // pushed, but the connection failed before the status report
}

type capabilities []string

func (c capabilities) hasCapability(name string) bool { return slices.Contains(c, name) }
func (c capabilities) isV2() bool                     { return c.hasCapability("version 2") }

// formatSupported returns the names that c contains, each preceded by a space.
func (c capabilities) formatSupported(names ...string) (supported string) {
	for _, name := range names {
		if c.hasCapability(name) {
			supported += " " + name
		}
	}
	return supported
}

// assumedCapabilities are supported by nearly every server.
var assumedCapabilities = capabilities{"version 2", "shallow"}

func newNotFoundError(detail string) error {
	return schema.Errorf("%w (%s)", ErrNoRepository, detail).WithHint("check the URL, and that you have access to it")
}

func (s *smartTransport) close() {
	if s.conn.close(); !s.stateless {
		s.uploadCaps = nil
	}
}

// fetchAdvertisement returns the capabilities of service and, in protocol v0, the refs that match prefixes.
func (s *smartTransport) fetchAdvertisement(ctx context.Context, service string, prefixes prefixSet) (caps capabilities, refs []Ref, err error) {
	err = s.conn.startService(ctx, service, func(r io.Reader) (err error) {
		caps, refs, err = readAdvertisement(r, prefixes, s.stateless)
		return err
	})
	return caps, refs, err
}

func readAdvertisement(r io.Reader, prefixes prefixSet, isHTTP bool) (capabilities, []Ref, error) {
	in := newPacketReader(limitReader(r, maxListingBytes))
	firstLine, err := in.readLine()
	if isHTTP && (errors.Is(err, io.EOF) || errors.Is(err, errTruncated)) {
		return nil, nil, fmt.Errorf("%w: the advertisement is empty or ends before its service line", errProtocol)
	}
	if strings.HasPrefix(firstLine, "# service=") { // the HTTP preamble is a separate section
		if firstLine, err = in.readLine(); errors.Is(err, io.EOF) {
			firstLine, err = in.readLine()
		}
	}
	if firstLine == "version 1" {
		firstLine, err = in.readLine()
	}
	switch {
	case errors.Is(err, io.EOF): // an empty repository
		return capabilities{}, nil, nil
	case err != nil:
		return nil, nil, err
	case firstLine == "version 2":
		caps, err := readCapabilities(in)
		return caps, nil, err
	case strings.Contains(firstLine, sha256Capability):
		return nil, nil, errSHA256
	}
	// go-git's decoder would keep every ref in memory, not only those that match prefixes.
	collector := refCollector{prefixes: prefixes}
	firstLine, caps, _ := strings.Cut(firstLine, "\x00")
	if err := collector.addLine(firstLine); err != nil {
		return nil, nil, fmt.Errorf("%w: %w", errProtocol, err)
	}
	if err := collector.readSection(in); err != nil {
		return nil, nil, err
	}
	return strings.Fields(caps), collector.refs, nil
}

// readCapabilities reads the rest of a v2 advertisement. go-git v5 does not implement protocol v2.
func readCapabilities(in *packetReader) (capabilities, error) {
	caps := capabilities{"version 2"}
	for line, err := range in.readSection() {
		if err != nil || len(caps) > 1000 {
			return nil, cmp.Or(err, errProtocol)
		}
		caps = append(caps, strings.Fields(strings.TrimPrefix(line, "fetch="))...)
	}
	if caps.hasCapability(sha256Capability) {
		return nil, errSHA256
	}
	return caps, nil
}

// tryOptimistically calls operation with assumedCapabilities, which saves the round trip for the advertisement. It
// reports whether the result is final.
func (s *smartTransport) tryOptimistically(ctx context.Context, operation func(capabilities) error) (bool, error) {
	if !s.stateless || s.uploadCaps != nil {
		return false, nil
	}
	err := operation(assumedCapabilities)
	return !isRequestRejected(ctx, err), err
}

// sendUploadRequest sends req to upload-pack. The session stays open only after a successful v2 request.
func (s *smartTransport) sendUploadRequest(ctx context.Context, caps capabilities, req *packetWriter, readResponse func(io.Reader) error) error {
	if req.err != nil {
		return req.err
	}
	err := s.conn.sendRequest(ctx, uploadPack, caps.isV2(), req.Bytes(), readResponse)
	if err != nil || !caps.isV2() {
		s.close()
	}
	return err
}

func (s *smartTransport) listRefs(ctx context.Context, prefixes prefixSet) (refs []Ref, err error) {
	runLsRefs := func(caps capabilities) error {
		req := newV2Request("ls-refs")
		req.writeLine("peel")
		for _, prefix := range prefixes.shortenPrefixes(maxPrefixes) {
			req.writeLine("ref-prefix " + prefix)
		}
		req.WriteString(flushPacket)
		return s.sendUploadRequest(ctx, caps, req, func(r io.Reader) (err error) {
			refs, err = readRefs(r, prefixes)
			return err
		})
	}
	if isFinal, err := s.tryOptimistically(ctx, runLsRefs); isFinal {
		return refs, err
	}
	if !s.uploadCaps.isV2() {
		if s.uploadCaps, refs, err = s.fetchAdvertisement(ctx, uploadPack, prefixes); err != nil || !s.uploadCaps.isV2() {
			return refs, err
		}
	}
	err = runLsRefs(s.uploadCaps)
	return refs, err
}

func newV2Request(name string) *packetWriter {
	req := new(packetWriter)
	req.writeLine("command=" + name)
	req.WriteString(delimiterPacket)
	return req
}

func readRefs(r io.Reader, prefixes prefixSet) ([]Ref, error) {
	collector := refCollector{prefixes: prefixes}
	err := collector.readSection(newPacketReader(limitReader(r, maxListingBytes)))
	return collector.refs, err
}

// readSection adds the refs of a section. It skips the "shallow" lines that end a v0 advertisement.
func (c *refCollector) readSection(in *packetReader) error {
	for line, err := range in.readSection() {
		if err == nil && !strings.HasPrefix(line, "shallow ") {
			err = c.addLine(line)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *smartTransport) fetchObjects(ctx context.Context, request FetchRequest) (objects *Objects, err error) {
	runFetch := func(caps capabilities) error {
		return s.sendUploadRequest(ctx, caps, encodeFetchRequest(caps, request), func(r io.Reader) (err error) {
			objects, err = readFetchResponse(r, caps, request.MaxBytes, s.client.Progress)
			return err
		})
	}
	if request.Filter == "" { // many servers disable filters, so support is not assumed
		if isFinal, err := s.tryOptimistically(ctx, runFetch); isFinal {
			return objects, err
		}
	}
	if err := s.loadCapabilities(ctx); err != nil {
		return nil, err
	}
	err = runFetch(s.uploadCaps)
	return objects, err
}

func (s *smartTransport) loadCapabilities(ctx context.Context) (err error) {
	if s.uploadCaps == nil {
		s.uploadCaps, _, err = s.fetchAdvertisement(ctx, uploadPack, nil)
	}
	return err
}

func (s *smartTransport) supportsFilters(ctx context.Context) (bool, error) {
	err := s.loadCapabilities(ctx)
	return s.uploadCaps.hasCapability("filter") && (s.uploadCaps.isV2() || s.uploadCaps.hasCapability("allow-reachable-sha1-in-want")), err
}

func encodeFetchRequest(caps capabilities, request FetchRequest) *packetWriter {
	req, options := new(packetWriter), ""
	if caps.isV2() {
		req = newV2Request("fetch")
		req.writeLine("ofs-delta")
		req.writeLine("no-progress")
	} else {
		// The request has no "have" lines to acknowledge, but Azure DevOps rejects it without a multi_ack mode.
		options = cmp.Or(caps.formatSupported("multi_ack_detailed"), caps.formatSupported("multi_ack")) +
			caps.formatSupported("side-band-64k", "ofs-delta", "no-progress", "shallow", "filter")
	}
	for _, id := range request.IDs {
		req.writeLine("want " + id.String() + options)
		options = ""
	}
	if request.Depth > 0 && caps.hasCapability("shallow") {
		req.writeLine(fmt.Sprint("deepen ", request.Depth))
	}
	if request.Filter != "" && caps.hasCapability("filter") {
		req.writeLine("filter " + request.Filter)
	}
	if caps.isV2() {
		req.writeLine("done")
		req.WriteString(flushPacket)
	} else {
		req.WriteString(flushPacket)
		req.writeLine("done")
	}
	return req
}

func readFetchResponse(r io.Reader, caps capabilities, maxBytes int64, reportProgress func(int)) (*Objects, error) {
	// Incompressible content is slightly larger in a pack than inflated.
	maxBytes = min(maxBytes, math.MaxInt64/2)
	in := newPacketReader(limitReader(r, maxBytes+maxBytes/8+1<<20))
	if err := in.skipToPack(caps.isV2()); err != nil {
		return nil, err
	}
	pack := io.Reader(in.r)
	if caps.isV2() || caps.hasCapability("side-band-64k") {
		pack = in.demuxSideband(io.Discard)
	}
	objects, err := readPack(pack, maxBytes, reportProgress)
	if err == nil && caps.isV2() {
		err = drainReader(pack) // up to the flush, for the session's next request
	}
	return objects, err
}
