package api

import (
	"net/http"

	"runnel/internal/ruleset"

	"github.com/gin-gonic/gin"
)

func listing(names func() []string) func(*gin.Context) error {
	return func(c *gin.Context) error { return replyJSON(c, orEmpty(names())) }
}

// showing answers a request whose path has the item's name, as its only parameter.
func showing[T any](find func(name string) (T, error)) func(*gin.Context) error {
	return func(c *gin.Context) error {
		item, err := find(c.Params[0].Value)
		if err != nil {
			return err
		}
		return replyJSON(c, item)
	}
}

// creating answers a request whose body has the name of the new item.
func creating(noun string, create func(body []byte) (name string, err error)) func(*gin.Context) error {
	return func(c *gin.Context) error {
		body, err := readBody(c)
		if err != nil {
			return err
		}
		name, err := create(body)
		return replyText(c, err, http.StatusCreated, sentence(noun, name, "created"))
	}
}

func (s *server) storing(kind ruleset.Kind, put func(name string, body []byte) error) func(*gin.Context) error {
	return func(c *gin.Context) error {
		body, err := readBody(c)
		if err != nil {
			return err
		}
		name := c.Params[0].Value
		return s.putOrCheck(c, ruleset.Key{Kind: kind, Name: name}, string(body), func() error {
			return replyText(c, put(name, body), http.StatusOK, sentence(kind.Noun(), name, "stored"))
		})
	}
}

// putOrCheck calls put, unless the request is a dry run.
func (s *server) putOrCheck(c *gin.Context, key ruleset.Key, text string, put func() error) error {
	if err := checkSwitches(c, "dryRun"); err != nil {
		return err
	} else if !isSet(c, "dryRun") {
		return put()
	}
	return replyText(c, s.engine.Check(key, text), http.StatusOK, "It is valid, and nothing was changed.")
}

func dropping(noun string, drop func(name string) error) func(*gin.Context) error {
	return func(c *gin.Context) error {
		return replyText(c, drop(c.Params[0].Value), http.StatusOK, sentence(noun, c.Params[0].Value, "dropped"))
	}
}
