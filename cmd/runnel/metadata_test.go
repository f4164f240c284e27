package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/props"
	"runnel/sql/funcs"
)

var update = flag.Bool("update", false, "write docs/connectors.md and docs/operators.md anew")

// described is a type of source or action, as the daemon describes it.
type described struct {
	Name, About, DataSource string
	Meta, Ignored, Refused  []string
	Properties              []props.Description
}

// described takes "sources", "sinks", "operators" or "connections".
func (s *site) described(what string) (all []described) {
	s.t.Helper()
	require.NoError(s.t, json.Unmarshal([]byte(s.must("GET", "/metadata/"+what, "")), &all))
	require.NotEmpty(s.t, all)
	return all
}

func TestMetadataDescribesConnectors(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.converse([]exchange{
		{"GET /metadata/sinks/File", "", 200, `{"name":"file",..."name":"path","type":"text",..."required":true}...`},
		{"GET /metadata/sinks/file", "", 200, `..."name":"sendSingle","type":"boolean",..."default":true}...`},
		{"GET /metadata/sources/mqtt", "", 200, `..."name":"password",..."secret":true}..."name":"connectionSelector"...`},
		{"GET /metadata/sinks/rest", "", 200, `..."name":"oAuth","type":"object",..."properties":[{"name":"access"...`},
		{"GET /metadata/sources/rest", "", 404, `...type rest is not found...`},
	})
	assert.NotContains(t, s.must("GET", "/metadata/connections", ""), `"qos"`)
	assert.True(t, slices.ContainsFunc(s.described("connections"), func(c described) bool { return c.Name == "mqtt" }))
}

func TestMetadataDescribesEveryFunction(t *testing.T) {
	t.Parallel()
	var families []struct {
		Functions []struct {
			Name    string
			Aliases []string
		}
	}
	reply := newSite(t).must("GET", "/metadata/functions", "")
	require.NoError(t, json.Unmarshal([]byte(reply), &families))
	var names []string
	for _, family := range families {
		for _, f := range family.Functions {
			names = append(append(names, f.Name), f.Aliases...)
		}
	}
	assert.ElementsMatch(t, funcs.Names(), names)
	assert.Contains(t, reply, `"args":[{"name":"x","type":"number"},{"name":"places","type":"integer","optional":true}]`)
}

func TestTheManualListsTheConnectors(t *testing.T) {
	checkGeneratedPage(t, "connectors", func(s *site, page *connectorsPage) {
		page.add("source", s.described("sources"))
		page.add("action", s.described("sinks"))
	})
}

func TestTheManualListsTheOperators(t *testing.T) {
	checkGeneratedPage(t, "operators", func(s *site, page *connectorsPage) { page.add("operator", s.described("operators")) })
}

// checkGeneratedPage is for a page that is written by hand down to its first heading.
func checkGeneratedPage(t *testing.T, name string, fill func(*site, *connectorsPage)) {
	t.Parallel()
	path := "../../docs/" + name + ".md"
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	introduction, _, _ := strings.Cut(string(content), "\n## ")
	page := &connectorsPage{t: t, text: introduction, groups: map[string][]props.Description{}}
	fill(newSite(t), page)
	page.text += "\n## Shared properties\n"
	for _, group := range slices.Sorted(maps.Keys(page.groups)) {
		page.text += "\n### " + group + "\n"
		page.table(group, page.groups[group])
	}
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(page.text), 0o644))
	} else {
		assert.Equal(t, page.text, string(content), "run: go test ./cmd/runnel -run TheManualLists -update")
	}
}

type connectorsPage struct {
	t      *testing.T
	text   string
	groups map[string][]props.Description
}

func (p *connectorsPage) add(role string, all []described) {
	ignored := sharedNames(all, func(c described) []string { return c.Ignored })
	refused := sharedNames(all, func(c described) []string { return c.Refused })
	p.text += "\n## " + strings.ToUpper(role[:1]) + role[1:] + "s\n"
	p.names("Ignored by all", ignored, nil)
	p.names("Refused by all", refused, nil)
	for _, c := range all {
		title := c.Name + " " + role
		assert.NotEmpty(p.t, c.About, "the %s has no Doc", title)
		p.text += "\n### " + title + "\n\n" + c.About + "\n"
		if role == "source" {
			assert.NotEmpty(p.t, c.DataSource, "the %s has no DatasourceDoc", title)
			p.text += "\n`DATASOURCE`: " + markdown(c.DataSource) + "\n"
		}
		p.names("For `meta()`", c.Meta, nil)
		p.properties(title, c.Properties)
		p.names("Ignored", c.Ignored, ignored)
		p.names("Refused", c.Refused, refused)
	}
}

func sharedNames(all []described, of func(described) []string) []string {
	return slices.DeleteFunc(slices.Clone(of(all[0])), func(name string) bool {
		return slices.ContainsFunc(all, func(c described) bool { return !slices.Contains(of(c), name) })
	})
}

func (p *connectorsPage) names(label string, names, except []string) {
	if names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(except, name) }); len(names) > 0 {
		p.text += "\n" + label + ": " + codeList(names) + ".\n"
	}
}

// properties lists a connector's own, and links to those that it shares.
func (p *connectorsPage) properties(title string, all []props.Description) {
	var own []props.Description
	var links []string
	shared := map[string][]props.Description{}
	for _, property := range all {
		if group := property.Group; group == "" {
			own = append(own, property)
		} else if shared[group] = append(shared[group], property); len(shared[group]) == 1 {
			links = append(links, fmt.Sprintf("[%s](#%s)", group, strings.ToLower(strings.ReplaceAll(group, " ", "-"))))
		}
	}
	for group, members := range shared {
		if len(members) > len(p.groups[group]) { // one that a connector amends is among its own
			p.groups[group] = members
		}
	}
	if p.table(title, own); len(links) > 0 {
		p.text += "\nShared properties: " + strings.Join(links, ", ") + ".\n"
	}
}

func (p *connectorsPage) table(title string, properties []props.Description) {
	if len(properties) > 0 {
		p.text += "\n| Property | Takes | Default | Meaning |\n|---|---|---|---|\n"
		p.rows(title, "", properties)
	}
}

func (p *connectorsPage) rows(title, prefix string, properties []props.Description) {
	for _, property := range properties {
		name, takes, fallback := prefix+property.Name, property.Type, ""
		assert.NotEmpty(p.t, property.Doc, "%s of the %s has no doc tag", name, title)
		switch {
		case len(property.Choices) > 0:
			takes = codeList(property.Choices)
		case property.Secret:
			takes = "secret " + takes
		case property.Items != "" && property.Items != "any" && property.Items != "object":
			takes += " of " + property.Items
		}
		if property.Required {
			fallback = "Required"
		} else if property.Default != nil {
			fallback = "`" + strings.Trim(string(property.Default), `"`) + "`"
		}
		p.text += fmt.Sprintf("| `%s` | %s | %s | %s |\n", name, takes, fallback, markdown(property.Doc))
		p.rows(title, name+map[string]string{"list": "[]"}[property.Type]+".", property.Properties)
	}
}

var markdown = strings.NewReplacer("|", `\|`, "*", `\*`, "<", `\<`).Replace

func codeList(names []string) string { return "`" + strings.Join(names, "`, `") + "`" }

func TestMetadataHasWhatFormsNeed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.converse([]exchange{
		{"GET /metadata/operators", "", 200, `...{"name":"filter",..."outputs":["true","false"],"properties":[{"name":"expr","type":"text","syntax":"sql",..."outputsFrom":"cases"...`},
		{"GET /metadata/sinks/file", "", 200, `...{"name":"path","type":"text","syntax":"template",...{"name":"fields","type":"list","items":"text","syntax":"column",...`},
		{"GET /metadata/nodes", "", 200, `[{"name":"input",...{"name":"output",...{"name":"rule",..."name":"lateTolerance",..."default":"1s"}` +
			`...{"name":"source",..."name":"sourceName"..."name":"datasource"..."name":"errorTo"...{"name":"stream",..."choices":["json","delimited","binary"]..."choices":["file",...`},
	})
	for _, node := range s.described("nodes") {
		for _, property := range node.Properties {
			assert.NotEmpty(t, property.Doc, "%s of %s", property.Name, node.Name)
		}
	}
}
