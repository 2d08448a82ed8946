package language

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/md5"
	"crypto/sha256"
	"crypto/subtle"
	"hash/crc32"
	"math/big"
	"testing"
)

// besideWrite calls f with a buffer, of which another goroutine changes one byte.
func besideWrite(f func(b []byte)) {
	b := make([]byte, 256)
	together(func() { f(b) }, func() { b[3] = 1 })
}

func blockCipher() cipher.Block {
	c, _ := aes.NewCipher(make([]byte, 16))
	return c
}

func TestRaceInSHA256(*testing.T)    { besideWrite(func(b []byte) { sha256.Sum256(b) }) }
func TestRaceInMD5(*testing.T)       { besideWrite(func(b []byte) { md5.Sum(b) }) }
func TestRaceInCRC(*testing.T)       { besideWrite(func(b []byte) { crc32.ChecksumIEEE(b) }) }
func TestRaceInXOR(*testing.T)       { besideWrite(func(b []byte) { subtle.XORBytes(b, b, b) }) }
func TestRaceInAES(*testing.T)       { besideWrite(func(b []byte) { blockCipher().Encrypt(b, b) }) }
func TestRaceInIndexByte(*testing.T) { besideWrite(func(b []byte) { sink = bytes.IndexByte(b, 7) }) }
func TestRaceInIndex(*testing.T) {
	besideWrite(func(b []byte) { sink = bytes.Index(b[:8], []byte("ab")) })
}
func TestRaceInLastIndex(*testing.T) {
	besideWrite(func(b []byte) { sink = bytes.LastIndexByte(b, 7) })
}
func TestRaceInCount(*testing.T) { besideWrite(func(b []byte) { sink = bytes.Count(b, []byte{7}) }) }
func TestRaceInCompare(*testing.T) {
	besideWrite(func(b []byte) { sink = bytes.Compare(b, make([]byte, 8)) })
}

func TestHoldsSearchEndsBeforeTheWrite(*testing.T) {
	besideWrite(func(b []byte) { sink = bytes.IndexByte(b, 0) })
}

func TestRaceInGCM(*testing.T) {
	gcm, _ := cipher.NewGCM(blockCipher())
	besideWrite(func(b []byte) { gcm.Seal(nil, make([]byte, 12), b, nil) })
}

var total = new(big.Int).Lsh(big.NewInt(1), 200)

func TestHoldsBigNumberIsFresh(t *testing.T) {
	if total.Add(total, big.NewInt(1)).Bits()[0] != 1 {
		t.Error(total)
	}
	conflict()
}
