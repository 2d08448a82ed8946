package harness

const (
	digests  = "provisoRuntime.ProvisoTouch(nil, $1)"
	converts = "provisoRuntime.ProvisoTouch($1[:min(len($1), len($2))], $2)"
	ciphers  = "provisoRuntime.ProvisoTouch($1[:min(len($1), BlockSize)], $2[:min(len($2), BlockSize)])"
	seals    = "provisoRuntime.ProvisoTouch($1, $3, $4, $5)"
)

// assemblyPatches report the accesses of assembly and of package bytealg, since the compiler does not.
var assemblyPatches = []patch{
	{
		files: "bytes/bytes.go",
		heads: map[string]string{
			"Compare": "provisoRuntime.ProvisoTouch(nil, $1[:min(len($1), len($2))], $2[:min(len($1), len($2))])",
		},
		swaps: []string{
			`return bytealg\.Count\(s,`, "provisoRuntime.ProvisoTouch(nil, s); $0",
			`return (bytealg\.LastIndex\w+\(s, .*\))`, "at := $1; provisoRuntime.ProvisoTouch(nil, s[max(at, 0):]); return at",
			`bytealg\.IndexByte\(b, c\)`, "provisoRuntime.ProvisoSearched(b, []byte{c}, $0)",
			`bytealg\.Index(?:RabinKarp)?\((s|s\[[^]]*\]), (sep|b\[:n\])\)`, "provisoRuntime.ProvisoSearched($1, $2, $0)",
		},
	},
	{files: "hash/crc32/crc32.go", heads: map[string]string{"update": "provisoRuntime.ProvisoTouch(nil, $3)", "ChecksumIEEE": digests}},
	{files: "hash/maphash/maphash.go hash/maphash/maphash_runtime.go", heads: map[string]string{"rthash": digests}},
	{files: "crypto/md5/md5.go crypto/sha1/sha1.go", heads: map[string]string{"digest.Write": digests}},
	{files: "crypto/internal/fips140/sha256/sha256.go crypto/internal/fips140/sha512/sha512.go", heads: map[string]string{"Digest.Write": digests}},
	{files: "crypto/internal/fips140/subtle/xor.go", heads: map[string]string{
		"XORBytes": "if n := min(len($2), len($3)); n <= len($1) { provisoRuntime.ProvisoTouch($1[:n], $2[:n], $3[:n]) }",
	}},
	{files: "crypto/internal/fips140/aes/aes.go crypto/internal/fips140/aes/cbc.go crypto/internal/fips140/aes/ctr.go", heads: map[string]string{
		"Block.Encrypt": ciphers, "Block.Decrypt": ciphers,
		"CBCEncrypter.CryptBlocks": converts, "CBCDecrypter.CryptBlocks": converts, "CTR.XORKeyStreamAt": converts,
	}},
	{files: "crypto/internal/fips140/aes/gcm/gcm_asm.go", heads: map[string]string{"seal": seals, "open": seals}},
}
