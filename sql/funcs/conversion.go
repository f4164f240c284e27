package funcs

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"runnel/internal/compress"
	"runnel/internal/suggest"
	"runnel/sql"
	"runnel/sql/value"
)

var (
	typeArg       = Param{Name: "type", Type: Text}
	dataAndMethod = []Param{{Name: "data"}, {Name: "method", Type: Text}}
)

var conversionFuncs = []Func{
	{
		Name: "cast", Params: []Param{anyX, typeArg},
		Doc: "Converts to bigint, float, string, boolean, datetime or bytea; also written `CAST(x AS type)`. " +
			"To bigint it cuts a fraction. To bytea it decodes text that is valid base64, and takes other text as it is.",
		Example: "cast('21.5', 'float')", Gives: "21.5", Prepare: casting(0),
	},
	{
		Name: "chr", Params: []Param{integerN}, Doc: "The character with a Unicode number.", Example: "chr(176)", Gives: `"°"`,
		Call: func(ctx *Context, args []value.Value) (value.Value, error) {
			if n := args[0].Int(); n != int64(rune(n)) || !utf8.ValidRune(rune(n)) {
				return value.Value{}, fmt.Errorf("no character has the number %d", n)
			}
			return ctx.Arena.Text(utf8.AppendRune(ctx.Arena.Buffer(), rune(args[0].Int()))), nil
		},
	},
	{
		Name: "compress", Params: dataAndMethod, Doc: "Packs text or bytes with gzip, zlib, flate or zstd, and gives bytes.",
		Example: "numbytes(compress(lpad('', 1000), 'zlib')) < 50", Gives: "true", Prepare: withMethod(compress.Methods, compressData),
	},
	{Name: "dec2hex", Params: []Param{integerN}, Doc: "A number as hexadecimal text.", Example: "dec2hex(171)", Gives: `"0xab"`, Call: decimalToHex},
	{
		Name: "decode", Params: dataAndMethod, Doc: "The bytes that text stands for. The only method is base64.",
		Example: "cast(decode('b24=', 'base64'), 'string')", Gives: `"on"`, Prepare: withMethod([]string{"base64"}, decodeBase64),
	},
	{
		Name: "decompress", Params: dataAndMethod, Doc: "Unpacks what gzip, zlib, flate or zstd packed, and gives bytes.",
		Example: "cast(decompress(compress('on', 'gzip'), 'gzip'), 'string')", Gives: `"on"`, Prepare: withMethod(compress.Methods, decompressData),
	},
	{
		Name: "encode", Params: dataAndMethod, Doc: "Text or bytes as text. The only method is base64.",
		Example: "encode('on', 'base64')", Gives: `"b24="`, Prepare: withMethod([]string{"base64"}, encodeBase64),
	},
	{
		Name: "hex2dec", Params: []Param{{Name: "s"}}, Doc: "Reads hexadecimal text, with or without 0x.",
		Example: "hex2dec('0x1F')", Gives: "31", Prepare: checkedBy(onlyTextLiterals, ofTextOnly(hexToDecimal)),
	},
}

// casting converts argument number i to the type that the second argument names.
func casting(i int) preparer {
	return compiling(1, kindNamed, func(ctx *Context, kind value.Kind, args []value.Value) (value.Value, error) {
		if kind == value.Bytes && args[i].Kind() == value.Text {
			if decoded, err := decodeBase64(ctx, "", args[i].Bytes()); err == nil {
				return decoded, nil
			}
		}
		return args[i].Cast(kind, ctx.Arena)
	})
}

func kindNamed(name string) (value.Kind, error) {
	kind := sql.Types[strings.ToLower(name)]
	if kind == value.Missing || kind >= value.Array {
		known := []string{"bigint", "float", "string", "boolean", "datetime", "bytea"}
		return 0, unknownName("type", name, known)
	}
	return kind, nil
}

func unknownName(what, name string, known []string) error {
	name = value.Excerpt(name, 60)
	return fmt.Errorf("unknown %s %q%s", what, name, suggest.Hint(name, known))
}

// ofTextOnly fails the row unless the first argument is text or bytes.
func ofTextOnly(call Call) Call {
	return func(ctx *Context, args []value.Value) (value.Value, error) {
		if err := checkText(args[0]); err != nil {
			return value.Value{}, err
		}
		return call(ctx, args)
	}
}

func withMethod(methods []string, use func(ctx *Context, method string, data []byte) (value.Value, error)) preparer {
	known := func(method string) (string, error) {
		if !slices.Contains(methods, method) {
			return "", unknownName("method", method, methods)
		}
		return method, nil
	}
	prepare := compiling(1, known, func(ctx *Context, method string, args []value.Value) (value.Value, error) {
		return use(ctx, method, args[0].Bytes())
	})
	return func(literals []value.Value) (Call, error) {
		if err := onlyTextLiterals(literals); err != nil {
			return nil, err
		}
		call, err := prepare(literals)
		return ofTextOnly(call), err
	}
}

func encodeBase64(ctx *Context, _ string, data []byte) (value.Value, error) {
	return ctx.Arena.Text(base64.StdEncoding.AppendEncode(ctx.Arena.Buffer(), data)), nil
}

func decodeBase64(ctx *Context, _ string, data []byte) (value.Value, error) {
	decoded, err := base64.StdEncoding.AppendDecode(ctx.Arena.Buffer(), data)
	return ctx.Arena.Bytes(decoded), err
}

func compressData(ctx *Context, method string, data []byte) (value.Value, error) {
	return ctx.Arena.Bytes(compress.Append(method, ctx.Arena.Buffer(), data)), nil
}

func decompressData(ctx *Context, method string, data []byte) (value.Value, error) {
	unpacked, err := compress.AppendUnpacked(method, ctx.Arena.Buffer(), data, ctx.ValueLimit+1)
	if err != nil {
		return value.Value{}, fmt.Errorf("cannot unpack as %s: %w", method, err)
	}
	if err := ctx.CheckSize(int64(len(unpacked)), 1); err != nil {
		return value.Value{}, err
	}
	return ctx.Arena.Bytes(unpacked), nil
}
