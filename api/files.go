package api

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"runnel/internal/props"
	"runnel/sinks"
)

const filesListed, longestTail = 200, 64 << 10

type writtenFile struct {
	Action   string `json:"action"`
	Path     string `json:"path"`
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"`
	Open     bool   `json:"open"`
}

func (s *server) listFiles(c *gin.Context) error {
	limit, err := positiveQuery(c, "limit", filesListed)
	if err != nil {
		return err
	}
	files, err := s.engine.Files(c.Param("id"))
	if err != nil {
		return err
	}
	shown := []writtenFile{}
	for _, file := range files[:min(limit, int64(len(files)))] {
		shown = append(shown, writtenFile{file.Action, file.Path, file.Size, file.Modified.UnixMilli(), file.Open})
	}
	return replyJSON(c, shown)
}

func (s *server) showFileTail(c *gin.Context) error {
	tail, err := s.engine.FileTail(c.Param("id"), c.Query("path"), longestTail)
	c.Header("X-Content-Type-Options", "nosniff") // whoever publishes has chosen the text
	return replyText(c, err, http.StatusOK, string(tail))
}

func (s *server) listTargets(c *gin.Context) error {
	var body struct {
		Props props.Set   `json:"props"`
		Rows  []props.Set `json:"rows"`

		_ struct{} `ignore:"rule"`
	}
	if err := readInto(c, &body); err != nil {
		return err
	}
	targets, err := s.engine.Targets(c.Param("type"), body.Props, body.Rows)
	if err != nil {
		return err
	}
	return replyJSON(c, map[string][]sinks.Target{"targets": orEmpty(targets)})
}
