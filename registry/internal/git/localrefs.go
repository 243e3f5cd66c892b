package git

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"syscall"
)

// listRefs reads only the refs that match prefixes. Loose refs come first, because they take precedence and
// because git packs a ref before it removes the loose file.
func (r *repository) listRefs(prefixes prefixSet) ([]Ref, error) {
	looseNames, err := r.listLooseNames(prefixes)
	if err != nil {
		return nil, err
	}
	var refs []Ref
	for _, name := range looseNames {
		id, err := r.resolveRef(name)
		if err != nil {
			return nil, err
		}
		if !id.IsZero() {
			refs = append(refs, Ref{Name: name, Hash: id})
		}
	}
	packed, err := r.searchPackedRefs(prefixes, strings.HasPrefix)
	return append(refs, packed...), err
}

func isNotExist(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (r *repository) listLooseNames(prefixes prefixSet) (names []string, err error) {
	if prefixes.matchesName("HEAD") {
		names = append(names, "HEAD")
	}
	var directories []string
	for _, prefix := range prefixes {
		if (prefixSet{prefix}).matchesName("refs/") {
			directories = append(directories, "refs/")
		} else if strings.HasPrefix(prefix, "refs/") && !strings.Contains(prefix, "..") {
			directories = append(directories, prefix[:strings.LastIndexByte(prefix, '/')+1])
		}
	}
	slices.Sort(directories)
	for directories = slices.Compact(directories); len(directories) > 0; directories = directories[1:] {
		entries, err := os.ReadDir(r.joinPath(directories[0]))
		if err != nil && !isNotExist(err) {
			return nil, err
		}
		for _, entry := range entries {
			switch name := directories[0] + entry.Name(); {
			case entry.IsDir() && prefixes.matchesName(name+"/"):
				directories = append(directories, name+"/")
			case !entry.IsDir() && prefixes.matchesName(name) && !strings.HasSuffix(name, ".lock") && entry.Name()[0] != '.':
				names = append(names, name)
			}
		}
	}
	return names, nil
}

// resolveRef follows symbolic refs. It returns the zero hash for an unborn or invalid ref, which git also skips.
func (r *repository) resolveRef(name string) (Hash, error) {
	for range 5 {
		path := r.joinPath(name)
		if name == "HEAD" {
			path = filepath.Join(r.gitDirectory, name)
		}
		data, err := os.ReadFile(path)
		if isNotExist(err) || err != nil && isDirectory(path) {
			return r.findPackedRef(name)
		} else if err != nil {
			return Hash{}, err
		}
		target, isSymbolic := strings.CutPrefix(strings.TrimSpace(string(data)), "ref: ")
		if isValid := isSymbolic && checkRefName(target) == nil; !isValid {
			id, _ := ParseHash(target)
			return id, nil
		}
		name = target
	}
	return Hash{}, nil
}

func (r *repository) findPackedRef(name string) (Hash, error) {
	refs, err := r.searchPackedRefs(prefixSet{name}, func(a, b string) bool { return a == b })
	if i := slices.IndexFunc(refs, func(ref Ref) bool { return ref.Name == name }); i >= 0 {
		return refs[i].Hash, err
	}
	return Hash{}, err
}

// searchPackedRefs finds each prefix in packed-refs, by binary search if that is faster, and reads refs while
// isMatch is true. go-git's dotgit parses every ref, which for 50,000 adds 35 ms to a 2.5 ms list and fetch.
func (r *repository) searchPackedRefs(prefixes prefixSet, isMatch func(name, prefix string) bool) ([]Ref, error) {
	file, err := os.Open(r.joinPath("packed-refs"))
	if isNotExist(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}

	in := bufio.NewReaderSize(nil, 4096)
	// scanLines yields the lines that start at or after offset.
	scanLines := func(offset int64, yield func(line, name string) bool) {
		in.Reset(io.NewSectionReader(file, max(offset-1, 0), size))
		for isPartial := offset > 0; err == nil; isPartial = false {
			line, readErr := in.ReadString('\n')
			if readErr != nil {
				if readErr != io.EOF {
					err = readErr
				}
				return
			}
			line = line[:len(line)-1]
			if _, name, _ := strings.Cut(line, " "); !isPartial && !yield(line, name) {
				return
			}
		}
	}
	collector := refCollector{prefixes: prefixes}
	collectRefs := func(offset int64, prefix string) {
		var previousName string
		scanLines(offset, func(line, name string) bool {
			switch {
			case strings.HasPrefix(line, "#"):
			case strings.HasPrefix(line, "^"):
				err = collector.addLine(line[1:] + " " + previousName + "^{}")
			case prefix != "" && !isMatch(name, prefix):
				return false
			default:
				previousName, err = name, collector.addLine(line)
			}
			return true
		})
	}

	isSorted := false
	scanLines(0, func(line, _ string) bool {
		isSorted = strings.HasPrefix(line, "#") && strings.Contains(line, " sorted")
		return false
	})
	if !isSorted || int64(len(prefixes)) > size/(32<<10) {
		collectRefs(0, "")
		return collector.refs, err
	}
	for _, prefix := range prefixes {
		collectRefs(int64(sort.Search(int(size), func(offset int) bool {
			isAtOrAfterPrefix := true
			scanLines(int64(offset), func(_, name string) bool {
				if !strings.HasPrefix(name, "refs/") { // the header, or a peeled id
					return true
				}
				isAtOrAfterPrefix = name >= prefix
				return false
			})
			return isAtOrAfterPrefix
		})), prefix)
	}
	return collector.refs, err
}
