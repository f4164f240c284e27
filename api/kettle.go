package api

import (
	"github.com/gin-gonic/gin"

	"runnel/internal/kettle"
)

// translateKettle stores nothing. The query has the transformation's parameters.
func (*server) translateKettle(c *gin.Context) error {
	body, err := readBody(c)
	if err != nil {
		return err
	}
	params := map[string]string{}
	for name := range c.Request.URL.Query() {
		params[name] = c.Query(name)
	}
	rule, err := kettle.Translate(body, params)
	if err != nil {
		return err
	}
	return replyJSON(c, rule)
}
