package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/protocol/packp"

	"github.com/promptspm/prompts/schema"
)

func (s *smartTransport) createRefs(ctx context.Context, refs []Ref, objects *Objects) error {
	defer s.close()
	caps, existing, err := s.fetchAdvertisement(ctx, receivePack, collectRefNames(refs))
	if err != nil {
		return err
	}
	// Skip the refs that an earlier attempt created before its connection failed.
	refs = slices.DeleteFunc(slices.Clone(refs), func(ref Ref) bool {
		return slices.Contains(s.unconfirmedRefs, ref) &&
			slices.ContainsFunc(existing, func(e Ref) bool { return e.Name == ref.Name && e.Hash == ref.Hash })
	})
	s.unconfirmedRefs = nil
	if err := checkRefsAbsent(refs, existing); err != nil || len(refs) == 0 {
		return err
	}
	if len(refs) > 1 && !caps.hasCapability("atomic") {
		// In one non-atomic push, a later ref would be created even if an earlier one failed.
		for i, ref := range refs {
			if err := retryTransient(ctx, func() error { return s.createRefs(ctx, []Ref{ref}, objects) }); err != nil {
				s.unconfirmedRefs = append(s.unconfirmedRefs, refs[:i]...)
				return err
			}
		}
		return nil
	}

	req, err := encodePushRequest(caps, refs, s.config.getPushOptions(), objects)
	if err != nil {
		return err
	}
	var rejection string
	err = s.conn.sendRequest(ctx, receivePack, false, req, func(r io.Reader) (err error) {
		rejection, err = readStatusReport(r, caps)
		return err
	})
	if _, isTransient := errors.AsType[transientError](err); isTransient {
		s.unconfirmedRefs = refs
	}
	if err != nil || rejection == "" {
		return err
	}
	// Rejection messages vary between servers, so list the refs to detect a concurrent creation.
	if _, existing, err = s.fetchAdvertisement(ctx, receivePack, collectRefNames(refs)); err != nil {
		existing = nil
	}
	return newPushError(rejection, refs, existing)
}

// getPushOptions returns the values of push.pushOption. An empty value clears the earlier ones.
func (c config) getPushOptions() (options []string) {
	for _, s := range c.findSettings("push.pushoption", nil) {
		if options = append(options, s.value); s.value == "" {
			options = nil
		}
	}
	return options
}

var errPushOptionsUnsupported = schema.Errorf("push.pushOption is set, but the server does not support push options").
	WithHint("enable receive.advertisePushOptions on the server, or clear the list in this repository: git config --add push.pushOption ''")

// encodePushRequest replaces go-git's encoder, which can send a push option only as key=value.
func encodePushRequest(caps capabilities, refs []Ref, pushOptions []string, objects *Objects) ([]byte, error) {
	capabilityList := "\x00" + caps.formatSupported("report-status", "side-band-64k", "atomic", "quiet")
	if len(pushOptions) > 0 {
		if !caps.hasCapability("push-options") {
			return nil, errPushOptionsUnsupported
		}
		capabilityList += " push-options"
	}
	var req packetWriter
	for _, ref := range refs {
		req.writePacket(fmt.Sprintf("%s %s %s%s", Hash{}, ref.Hash, ref.Name, capabilityList))
		capabilityList = ""
	}
	req.WriteString(flushPacket)
	for i, option := range pushOptions {
		if strings.Contains(option, "\n") {
			return nil, fmt.Errorf("value %d of push.pushOption contains a newline", i+1)
		}
		req.writePacket(option)
	}
	if len(pushOptions) > 0 {
		req.WriteString(flushPacket)
	}
	err := cmp.Or(req.err, objects.writePack(&req))
	return req.Bytes(), err
}

var getLockContentionPattern = schema.CompileLazily(`\.lock'|failed to lock|[Uu]nable to create (directory|lock)`)

// newPushError returns the error for a rejected push of refs, given the refs that exist after it.
func newPushError(reason string, refs, existing []Ref) error {
	if err := checkRefsAbsent(refs, existing); err != nil {
		return err
	}
	if strings.Contains(reason, "does not support push options") { // from a git subprocess
		return errPushOptionsUnsupported
	}
	if getLockContentionPattern().MatchString(reason) { // a concurrent push holds the lock
		return transientError{error: fmt.Errorf("the push was rejected: %s", reason)}
	}
	return schema.Errorf("the push was rejected: %s", reason).WithHint("check that you have permission to create tags in this repository")
}

// readStatusReport returns the server's reason for rejecting a push, or "" if the push succeeded.
func readStatusReport(r io.Reader, caps capabilities) (rejection string, err error) {
	if !caps.hasCapability("report-status") {
		return "", drainReader(limitReader(r, maxListingBytes))
	}
	var messages tailBuffer
	in := newPacketReader(limitReader(r, maxListingBytes))
	if caps.hasCapability("side-band-64k") {
		in = newPacketReader(in.demuxSideband(&messages))
	}
	report := packp.NewReportStatus()
	if err := report.Decode(in.r); err != nil {
		return "", in.source.findCause(err, errProtocol)
	}
	if reason := report.Error(); reason != nil {
		rejection = sanitizeMessage(reason.Error() + " " + messages.String())
	}
	return rejection, nil
}
