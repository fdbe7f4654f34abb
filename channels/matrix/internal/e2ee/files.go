//go:build goolm

package e2ee

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"maunium.net/go/mautrix/crypto/attachment"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/ohmo-dev/ohmo/channels"
)

// EncryptFile has upload send a file under a new key, and returns its address and that key as a message holds them.
func EncryptFile(plain io.Reader, upload func(sealed io.Reader) (address string, err error)) (json.RawMessage, error) {
	file := event.EncryptedFileInfo{EncryptedFile: *attachment.NewEncryptedFile()}
	sealed := file.EncryptStream(plain)
	// Closing it sets the hash, so the request must not be the one to do that.
	address, err := upload(struct{ io.Reader }{sealed})
	if err != nil {
		return nil, err
	}
	if err := sealed.Close(); err != nil {
		return nil, err
	}
	file.URL = id.ContentURIString(address)
	return json.Marshal(&file)
}

// DecryptFile opens a download with the key from its message. The last read fails if the file has been changed.
func DecryptFile(sealed io.ReadCloser, key json.RawMessage) (io.ReadCloser, error) {
	var file attachment.EncryptedFile
	if err := cmp.Or(json.Unmarshal(key, &file), file.PrepareForDecryption()); err != nil {
		sealed.Close()
		return nil, fmt.Errorf("%w: %w", channels.ErrGone, err)
	}
	return &checkedFile{plain: file.DecryptStream(struct{ io.Reader }{sealed}), Closer: sealed}, nil
}

type checkedFile struct {
	plain io.ReadCloser
	io.Closer
	// end is the answer to every read after the last.
	end error
}

func (f *checkedFile) Read(p []byte) (n int, err error) {
	if f.end != nil {
		return 0, f.end
	}
	if n, f.end = f.plain.Read(p); errors.Is(f.end, io.EOF) {
		if mismatch := f.plain.Close(); mismatch != nil {
			f.end = fmt.Errorf("%w: %w", channels.ErrGone, mismatch)
		}
	}
	return n, f.end
}
