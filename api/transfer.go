package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"runnel/internal/engine"
	"runnel/internal/props"
	"runnel/internal/ruleset"
	"runnel/internal/suggest"
	"runnel/sql/value"
)

func (s *server) exportRuleset(c *gin.Context) error {
	return s.export(c, nil, ruleset.RulesetSections)
}

func (s *server) exportData(c *gin.Context) error {
	body, err := readBody(c)
	var ids []string
	if err != nil {
		return err
	} else if len(bytes.TrimSpace(body)) > 0 && json.Unmarshal(body, &ids) != nil {
		return errors.New(`the body must be a list of rules, such as ["rule1"]`)
	}
	return s.export(c, ids, ruleset.DataSections)
}

func (s *server) export(c *gin.Context, ids []string, sections int) error {
	set, err := s.engine.Export(ids, isSet(c, "secrets"))
	if err == nil {
		c.Header("Content-Disposition", "Attachment")
		c.Data(http.StatusOK, "application/octet-stream", props.JSON(set.Export(sections)))
	}
	return err
}

func (s *server) readImport(c *gin.Context) (ruleset.Set, error) {
	var body struct {
		Content string `json:"content"`
		File    string `json:"file"`
	}
	if err := readInto(c, &body); err != nil {
		return nil, err
	}
	content := []byte(body.Content)
	switch file, err := url.Parse(body.File); {
	case body.Content == "" == (body.File == ""):
		return nil, errors.New(`the body needs either "content" or "file"`)
	case body.File == "":
	case err != nil || file.Scheme != "file" || file.Host != "":
		return nil, errors.New("file: expected file:///path, beneath the file roots; for any other send its content")
	default:
		if content, err = s.ReadFile(file.Path, s.RequestSize); err != nil {
			return nil, fmt.Errorf("file: %w", err)
		}
	}
	return ruleset.ParseExport(content)
}

// checkSwitches keeps a mistyped dryRun or partial from changing anything.
func checkSwitches(c *gin.Context, known ...string) error {
	for name, given := range c.Request.URL.Query() {
		if !slices.Contains(known, name) {
			return fmt.Errorf("unknown parameter %q%s", value.Excerpt(name, 60), suggest.Hint(name, known))
		} else if len(given) > 1 || !slices.Contains([]string{"1", "true", "0", "false"}, given[0]) {
			return fmt.Errorf("write %s=1 or %[1]s=0, once", name)
		}
	}
	return nil
}

func (s *server) runImport(c *gin.Context, replace bool) (set ruleset.Set, done engine.Imported, err error) {
	if err = checkSwitches(c, "dryRun", "partial", "stop"); err != nil {
		return nil, done, err
	}
	if set, err = s.readImport(c); err != nil {
		return nil, done, err
	}
	dryRun := isSet(c, "dryRun")
	done, err = s.engine.Import(set, engine.ImportMode{Replace: replace, DryRun: dryRun})
	faults, _ := errors.AsType[ruleset.Faults](err)
	report := faults.Report(set)
	if !dryRun {
		s.importReport.Store(&report)
	}
	if faults != nil {
		refused := refusedImport{report: report}
		for _, key := range faults.Keys() {
			refused.items = append(refused.items, itemFault{set.Section(key).Noun(), key.Name, faults[key].Error()})
		}
		err = refused
	}
	return set, done, err
}

// refusedImport has each item's fault. As in eKuiper, its message is JSON.
type refusedImport struct {
	report ruleset.Export
	items  []itemFault
}

func (r refusedImport) Error() string { return string(props.JSON(r.report)) }

type itemFault struct {
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

func (s *server) importRuleset(c *gin.Context) error {
	set, done, err := s.runImport(c, false)
	verb := "imported"
	if isSet(c, "dryRun") {
		verb = "would import"
	}
	summary := fmt.Sprintf("%s %d streams, %d tables and %d rules", verb, set.Count(ruleset.Stream), set.Count(ruleset.Table), set.Count(ruleset.Rule))
	return replyText(c, err, http.StatusOK, strings.Join(append([]string{summary}, done.Notes...), "\n"))
}

type importReply struct {
	ErrorMsg       string
	ConfigResponse ruleset.Export
	Notes          []string        `json:"notes,omitempty"`
	Changes        []engine.Change `json:"changes"`
}

func (s *server) importData(c *gin.Context) error {
	_, done, err := s.runImport(c, !isSet(c, "partial"))
	if err != nil {
		return err
	}
	return replyJSON(c, importReply{ConfigResponse: ruleset.NewExport(ruleset.DataSections), Notes: done.Notes, Changes: orEmpty(done.Changes)})
}

func (s *server) showImportStatus(c *gin.Context) error {
	if last := s.importReport.Load(); last != nil {
		return replyJSON(c, *last)
	}
	return replyJSON(c, ruleset.NewExport(ruleset.DataSections))
}
