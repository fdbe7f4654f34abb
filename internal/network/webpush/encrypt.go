package webpush

import (
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdh"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/binary"
	"slices"
)

const (
	recordSize = 4096
	// lastRecord ends the text of a message's last record.
	lastRecord = 2
)

// encrypt makes a body of one record. once and salt must be new for each message.
func encrypt(to Subscription, once *ecdh.PrivateKey, salt, message []byte) ([]byte, error) {
	browser, auth, err := to.keys()
	if err != nil {
		return nil, err
	}
	sender := once.PublicKey().Bytes()
	shared, sharedErr := once.ECDH(browser)
	material, materialErr := hkdf.Key(sha256.New, shared, auth, "WebPush: info\x00"+string(browser.Bytes())+string(sender), 32)
	key, keyErr := hkdf.Key(sha256.New, material, salt, "Content-Encoding: aes128gcm\x00", 16)
	nonce, nonceErr := hkdf.Key(sha256.New, material, salt, "Content-Encoding: nonce\x00", 12)
	block, err := aes.NewCipher(key)
	if err := cmp.Or(sharedErr, materialErr, keyErr, nonceErr, err); err != nil {
		return nil, err
	}
	gcm, err := cipher.NewGCM(block)
	if err != nil {
		return nil, err
	}
	header := slices.Concat(salt, binary.BigEndian.AppendUint32(nil, recordSize), []byte{byte(len(sender))}, sender)
	return gcm.Seal(header, nonce, append(slices.Clip(message), lastRecord), nil), nil
}
