package api

import (
	"net/http"

	"github.com/gin-gonic/gin"
)

func listing(names func() []string) func(*gin.Context) error {
	return func(c *gin.Context) error { return replyJSON(c, append([]string{}, names()...)) }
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

func storing(noun string, put func(name string, body []byte) error) func(*gin.Context) error {
	return func(c *gin.Context) error {
		body, err := readBody(c)
		if err != nil {
			return err
		}
		return replyText(c, put(c.Params[0].Value, body), http.StatusOK, sentence(noun, c.Params[0].Value, "stored"))
	}
}

func dropping(noun string, drop func(name string) error) func(*gin.Context) error {
	return func(c *gin.Context) error {
		return replyText(c, drop(c.Params[0].Value), http.StatusOK, sentence(noun, c.Params[0].Value, "dropped"))
	}
}
