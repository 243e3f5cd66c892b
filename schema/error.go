package schema

import (
	"errors"
	"fmt"
)

// An Error is a failure with the information that a user needs to correct it.
type Error struct {
	Remedy
	cause     error
	isRefusal bool
}

// A Remedy says how to correct a failure. A library sets Hint only to text that
// names no command or flag. Otherwise it sets Code and the values that the code
// needs, and the application words the hint.
type Remedy struct {
	Hint string
	Code Code

	Name    Name
	Version Version
	Key     string // a scope or a full package name
	Signer  Signer
	URL     string
	Host    string
	Choices []string
}

// Errorf returns an error that can be given a remedy. It wraps as [fmt.Errorf] does.
func Errorf(format string, args ...any) *Error {
	return &Error{cause: fmt.Errorf(format, args...)}
}

// Refusef returns an error for content that must not be trusted, such as a
// bad signature or digest.
func Refusef(format string, args ...any) *Error {
	return &Error{cause: fmt.Errorf(format, args...), isRefusal: true}
}

// WithHint sets a remedy in words.
func (e *Error) WithHint(format string, args ...any) *Error {
	return e.WithRemedy(Remedy{Hint: fmt.Sprintf(format, args...)})
}

// WithCode sets a remedy that needs no values.
func (e *Error) WithCode(code Code) *Error { return e.WithRemedy(Remedy{Code: code}) }

// WithRemedy sets the remedy.
func (e *Error) WithRemedy(remedy Remedy) *Error {
	e.Remedy = remedy
	return e
}

func (e *Error) Error() string { return e.cause.Error() }
func (e *Error) Unwrap() error { return e.cause }

// IsZero reports whether r has neither a hint nor a code.
func (r Remedy) IsZero() bool { return r.Hint == "" && r.Code == 0 }

// FindRemedy returns the outermost remedy in err's chain, or the zero Remedy.
func FindRemedy(err error) Remedy {
	for e, ok := errors.AsType[*Error](err); ok; e, ok = errors.AsType[*Error](e.cause) {
		if !e.IsZero() {
			return e.Remedy
		}
	}
	return Remedy{}
}

// IsRefusal reports whether err's chain holds an error made by [Refusef].
func IsRefusal(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && (e.isRefusal || IsRefusal(e.cause))
}

// A Notice is a message for the user from an operation that succeeded.
type Notice struct {
	Message string
	Remedy
}

// NewNotice describes a failure that did not stop the operation.
func NewNotice(err error) Notice { return Notice{err.Error(), FindRemedy(err)} }
