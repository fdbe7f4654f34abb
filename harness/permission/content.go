package permission

import (
	"bytes"
	"io"
	"os"
	"regexp"
	"syscall"
)

// headBytes is how much of a file is looked at to tell what it is. A private key
// may come after a chain of certificates.
const headBytes = 8 << 10

// readHead returns the start of a regular file, and whether path leads to one.
func readHead(path string, limit int64) (head []byte, regular bool) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil, false
	}
	// Files under /proc have no size, and reading one can have effects.
	if info.Size() == 0 {
		return nil, true
	}
	// A FIFO may have taken the file's place since.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, true
	}
	defer file.Close()
	head = make([]byte, min(limit, info.Size()))
	n, _ := io.ReadFull(file, head) // What cannot be read here cannot be read by a tool.
	return head[:n], true
}

// A backup is a zip archive whose first member is the database. In a member's header,
// the name's length is at one offset and the name at another.
const (
	zipSignature     = "PK\x03\x04"
	zipNameLengthAt  = 26
	zipNameAt        = 30
	backupMember     = "ohmo.db"
	backupHeaderSize = zipNameAt + len(backupMember)
)

// isBackup reports whether a file is one of ohmo's backups, whatever its name.
func isBackup(path string) bool {
	head, _ := readHead(path, int64(backupHeaderSize))
	return startsBackup(head)
}

func startsBackup(head []byte) bool {
	return len(head) >= backupHeaderSize && bytes.HasPrefix(head, []byte(zipSignature)) &&
		int(head[zipNameLengthAt]) == len(backupMember) && string(head[zipNameAt:backupHeaderSize]) == backupMember
}

// keyFormats match a key itself, and not a mere mention of its format. Each is tried
// only on text with its sign, which is much quicker to find.
var keyFormats = []struct {
	sign string
	key  *regexp.Regexp
}{
	// PEM, OpenSSH and OpenPGP, also within a JSON string.
	{"PRIVATE KEY", regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(\s|\\[rn])+(Proc-Type:|Version:|Comment:|[A-Za-z0-9+/]{40})`)},
	{"PuTTY-User-Key-File-", regexp.MustCompile(`^PuTTY-User-Key-File-\d`)},
	{"AGE-SECRET-KEY-1", regexp.MustCompile(`AGE-SECRET-KEY-1[A-Z0-9]{58}`)},
	// WireGuard.
	{"PrivateKey", regexp.MustCompile(`(?m)^PrivateKey *= *[A-Za-z0-9+/]{43}=`)},
	// A project's .npmrc, unless it names a variable.
	{":_auth", regexp.MustCompile(`(?m)^//\S+:_auth(Token)?=[^$"\s]`)},
}

func holdsKey(head []byte) bool {
	for _, format := range keyFormats {
		if bytes.Contains(head, []byte(format.sign)) && format.key.Match(head) {
			return true
		}
	}
	return false
}
