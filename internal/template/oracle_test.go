package template

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"text/template"
	"text/template/parse"
	"time"
	"unicode"

	"github.com/stretchr/testify/require"

	"runnel/sql/value"
)

// byGo runs a template with text/template on maps, and has it print through PrintData.
func byGo(t *testing.T, text string, data value.Value) (string, error) {
	used := template.FuncMap{"printed": func(native any) string { return string(PrintData(nil, printable(native))) }}
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if function := functions()[word]; function != nil {
			used[word] = function
		}
	}
	parsed, err := template.New("t").Funcs(used).Parse(text)
	require.NoError(t, err, text)
	for _, each := range parsed.Templates() {
		pipeIntoPrinter(each.Root)
	}
	var out strings.Builder
	err = parsed.Execute(&out, toNative(data, new(value.Arena)))
	return out.String(), err
}

func pipeIntoPrinter(list *parse.ListNode) {
	for i := 0; list != nil && i < len(list.Nodes); i++ {
		node := list.Nodes[i]
		if action, ok := node.(*parse.ActionNode); ok && len(action.Pipe.Decl) == 0 {
			action.Pipe.Cmds = append(action.Pipe.Cmds, &parse.CommandNode{NodeType: parse.NodeCommand, Args: []parse.Node{parse.NewIdentifier("printed")}})
		} else if field := reflect.ValueOf(node).Elem().FieldByName("BranchNode"); field.IsValid() {
			branch := field.Interface().(parse.BranchNode)
			pipeIntoPrinter(branch.List)
			pipeIntoPrinter(branch.ElseList)
		}
	}
}

// author writes random templates, whose arguments are mostly of the right type.
type author struct{ *rand.Rand }

// operands has a letter for each type: numbers, ints, strings, booleans, lists, objects, times, and formats for printf.
var operands = map[byte]string{
	'n': `$.n;$.f;$.r;$.r;$.q;$.zero;$.id;$.long;$.big;$.small;$.unsigned;$.neg;$.bigint;$.computed;$.minus0;2;-3;0.1;2.50;1e7;0x1E;'a';0;1e30;2i`,
	'i': `0;1;2;-1;3.0;(len $.list)`,
	's': `$.s;$.word;$.odd;$.empty;"a";"";"n";"nil";"12";"d";"[";"(o)+";"Asia/Tokyo";"2006-01-02 15:04"`,
	'b': `true;false;$.yes`,
	'l': `$.list;$.mixed;$.rows;$.none;(until 2);$.bytes`,
	'o': `$;$.d;$.wide;$.hollow;(index $.rows 0);(split "o" $.word)`,
	't': `$.at;$.at.UTC;$.n;(toDate "2006" "2021")`,
	'f': `"%v|%v";"%s %d";"%.2f%%%f";"%5.1f %03d";"%q%x";"%d";"%[2]v %v";"%1-d%v";"%v %";"%.1.f %T";"%+v é%é"`,
	'x': `.;.;.n;.v;$v;$v;$v.n;$.nil;$.no;$.no.x;$.nil.x;$.s.x;$.d.id;nil;$.at.Unix;$.at.UnixMilli;$.at.UnixNano;$.at.Month;$.n.String;(semver "1.2.3").Minor`,
}

// calls has the functions that give each type, with the types of their arguments.
var calls = map[byte]string{
	'n': `add:nn add: add:nnn sub:nn mul:nn div:nn mod:nn max:nn min:nnn add1:n int64:n int:n addf:nn addf:nnn addf: subf:nn mulf:nn mulf:nnn
		divf:nn divf:nn divf:nnn round:ni round:nin floor:n ceil:n float64:n maxf:nn`,
	'i': `len:l len:o len:s atoi:s`,
	's': `printf:fxx printf:fnn printf:fsn print:xxx println:x toString:x quote:x quote:xx squote:x join:sl json:x toJson:o mustToJson:l toJson:n toPrettyJson:x toRawJson:x
		base64:x b64enc:s upper:s trimPrefix:ss replace:sss trunc:is substr:iis date:st dateInZone:sts unixEpoch:t regexFind:ss regexReplaceAll:sss
		typeOf:x html:x urlquery:s $.at.Format:s`,
	'b': `eq:xx eq:nnn eq:x ne:nn ne:ss lt:nn le:ss gt:xx ge:tt not:x empty:x hasKey:os contains:ss regexMatch:ss`,
	'l': `list:xx list:ns list: splitList:ss rest:l append:lx`,
	'o': `dict:sxsx dict:sn dict:sxs dict:xx set:osn unset:os pick:os omit:oss`,
	't': `dateModify:st`,
	'f': `lower:f`,
	'x': `and:xx or:xxx or: default:xx default:x coalesce:xx ternary:xxb index:li index:os index:lis index:x index:si first:l last:l get:os call:x $.n:x $v:x`,
}

func (a author) oneOf(choices []string) string { return choices[a.IntN(len(choices))] }

func (a author) operand(kind byte, depth int) string {
	if kind == 'x' || a.IntN(12) == 0 {
		kind = "nnissblotxxx"[a.IntN(12)]
	}
	if depth == 0 || a.IntN(2) == 0 {
		return a.oneOf(strings.Split(operands[kind], ";"))
	}
	name, kinds, _ := strings.Cut(a.oneOf(strings.Fields(calls[kind])), ":")
	words := []string{name}
	for _, kind := range []byte(kinds) {
		words = append(words, a.operand(kind, depth-1))
	}
	if name == "set" {
		words[2], words[3] = `"n"`, "1" // else a map could hold itself, or double in each round of a loop
	}
	if last := len(words) - 1; last > 0 && a.IntN(3) == 0 {
		return "(" + words[last] + " | " + strings.Join(words[:last], " ") + ")"
	}
	return "(" + strings.Join(words, " ") + ")"
}

func (a author) statements(depth int, inLoop bool) (text string) {
	for range 1 + a.IntN(2) {
		x := a.operand('x', 2)
		switch choice := a.IntN(12); {
		case choice == 0:
			text += "{{$v " + a.oneOf([]string{"= " + a.operand('x', 0), ":= " + x}) + "}}"
		case choice == 1 && inLoop:
			text += "{{if " + x + "}}{{" + a.oneOf([]string{"break", "continue"}) + "}}{{end}}"
		case choice == 2:
			text += `{{template "inner" ` + x + "}}"
		case choice == 3 && depth > 0:
			text += "{{" + a.oneOf([]string{"if ", "with ", "with $v := "}) + x + "}}" + a.statements(depth-1, inLoop) + "{{else}}" + a.statements(depth-1, inLoop) + "{{end}}"
		case choice <= 5 && depth > 0:
			names, over := a.oneOf([]string{"", "$v := ", "$v = ", "$v, $w := ", "$w, $v := "}), a.oneOf(strings.Split(operands["loi"[a.IntN(3)]], ";"))
			text += "{{range " + names + over + "}}" + a.statements(depth-1, true) + ",{{else}}" + a.statements(depth-1, inLoop) + "{{end}}"
		default:
			text += "<{{" + x + "}}>"
		}
	}
	return text
}

func (a author) row(t *testing.T) value.Value {
	arena := new(value.Arena)
	decimal := func() string { return fmt.Sprintf("%.*f", a.IntN(8), a.NormFloat64()*float64(int(1)<<a.IntN(30))) }
	parsed, err := value.ParseJSON([]byte(row[:len(row)-1]+`,"r":`+decimal()+`,"q":`+decimal()+`,"long":0.12345678901234567890,"neg":-7.25,
		"word":"foo boo","odd":"é\u2028\b\n\"","empty":"","none":[],"hollow":{},"mixed":[1.50,null,"x",[true],{"z":1,"a":1e-9}],
		"rows":[{"n":1,"v":"a"},{"v":null}],"wide":{"z":1,"y":2,"x":3,"w":4,"v":5,"u":6,"t":7,"s":8,"r":9,"q":0,"p":1,"o":2,"n":"`+strings.Repeat("n", 300)+`"}}`), 8, arena)
	require.NoError(t, err)
	return value.NewObject(append([]value.Member{
		{Name: "at", Value: value.NewTime(time.Unix(1699888888, 5e8).In(time.FixedZone("X", 3600)))},
		{Name: "bytes", Value: value.NewBytes([]byte("ab"))},
		{Name: "bigint", Value: value.NewBigint(2)},
		{Name: "computed", Value: value.NewFloat(a.NormFloat64())},
		{Name: "minus0", Value: value.NewFloat(-1 * value.NewInt(0).Float())},
		{Name: "v"},
	}, parsed.Members(arena)...))
}

func TestAgreesWithGo(t *testing.T) {
	const rounds = 4000
	a, succeeded := author{rand.New(rand.NewPCG(1, 2))}, 0
	for range rounds {
		text := `{{define "inner"}}{{$v := 1}}({{.}} {{$}}){{end}}{{$v := .d}}` + a.statements(2, false) + "{{$v}}"
		parsed, err := Parse("t", text, PrintData)
		require.NoError(t, err, text)
		for range 2 {
			data := a.row(t)
			want, wantErr := byGo(t, text, data)
			got, err := parsed.Append(nil, data, new(value.Arena))
			require.Equal(t, wantErr == nil, err == nil, "%s\n%v\n%v", text, wantErr, err)
			require.Equal(t, want, string(got), text)
			if err == nil {
				succeeded++
			}
		}
	}
	require.Greater(t, succeeded, rounds, "most templates should work")
}
