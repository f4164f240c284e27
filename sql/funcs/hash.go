package funcs

import (
	"crypto/md5"  //nolint:gosec // rules ask for it by name
	"crypto/sha1" //nolint:gosec // rules ask for it by name
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"hash"
	"hash/crc32"
	"strconv"

	"runnel/sql/value"
)

var hashFuncs = []Func{
	{
		Name: "crc32", Params: oneText, Doc: "The IEEE checksum in hexadecimal, without leading zeros.", Example: "crc32('a')", Gives: `"e8b7be43"`,
		Call: func(ctx *Context, args []value.Value) (value.Value, error) {
			return ctx.Arena.Text(strconv.AppendUint(ctx.Arena.Buffer(), uint64(crc32.ChecksumIEEE(args[0].Bytes())), 16)), nil
		},
	},
	hashFunc("md5", "MD5", md5.New, "0cc175b9"),
	hashFunc("sha1", "SHA-1", sha1.New, "86f7e437"),
	hashFunc("sha256", "SHA-256", sha256.New, "ca978112"),
	hashFunc("sha384", "SHA-384", sha512.New384, "54a59b9f"),
	hashFunc("sha512", "SHA-512", sha512.New, "1f40fc92"),
}

func hashFunc(name, title string, create func() hash.Hash, startOfExample string) Func {
	return Func{
		Name: name, Params: oneText, Doc: "The " + title + " hash in hexadecimal.",
		Example: "substring(" + name + "('a'), 0, 8)", Gives: strconv.Quote(startOfExample),
		Prepare: func([]value.Value) (Call, error) {
			h := create()
			sum := make([]byte, 0, h.Size())
			return func(ctx *Context, args []value.Value) (value.Value, error) {
				h.Reset()
				h.Write(args[0].Bytes())
				return ctx.Arena.Text(hex.AppendEncode(ctx.Arena.Buffer(), h.Sum(sum))), nil
			}, nil
		},
	}
}
