package api

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"

	"github.com/gin-gonic/gin"

	"runnel/internal/suggest"
	"runnel/sql/value"
)

// checkQuery keeps a mistyped parameter from passing for none.
func checkQuery(c *gin.Context, known ...string) error {
	for name := range c.Request.URL.Query() {
		if !slices.Contains(known, name) {
			return fmt.Errorf("unknown parameter %q%s", value.Excerpt(name, 60), suggest.Hint(name, known))
		}
	}
	return nil
}

// positiveQuery returns a parameter of the URL, or else the preset.
func positiveQuery(c *gin.Context, name string, preset int64) (int64, error) {
	text, given := c.GetQuery(name)
	if !given {
		return preset, nil
	}
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil || number <= 0 {
		return 0, fmt.Errorf("%s: expected a whole number above 0, not %q", name, value.Excerpt(text, 60))
	}
	return number, nil
}

func (s *server) listAssets(c *gin.Context) error {
	limit, err := positiveQuery(c, "limit", math.MaxInt)
	if err = cmp.Or(err, checkQuery(c, "model", "after", "limit")); err != nil {
		return err
	}
	list, err := s.engine.Assets(c.Query("model"), c.Query("after"), int(min(limit, math.MaxInt)))
	if err != nil {
		return err
	}
	return replyJSON(c, list)
}

func (s *server) showAsset(c *gin.Context) error {
	asset, err := s.engine.Asset(c.Param("id"))
	if err != nil {
		return err
	}
	return replyJSON(c, asset)
}

func (s *server) setProperties(c *gin.Context) error {
	at, err := positiveQuery(c, "time", 0)
	if err = cmp.Or(err, checkQuery(c, "time")); err != nil {
		return err
	}
	body, err := readBody(c)
	if err != nil {
		return err
	}
	return replyText(c, s.engine.SetProperties(c.Param("id"), body, at), http.StatusOK, sentence("asset", c.Param("id"), "updated"))
}
