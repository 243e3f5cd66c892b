// Package schema defines the data formats: names, version ranges, the manifest, the lock,
// and a package's files and digest.
//
// It uses neither the network nor git.
package schema
