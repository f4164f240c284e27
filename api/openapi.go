package api

import (
	_ "embed"
	"net/http"

	"github.com/gin-gonic/gin"
	"github.com/goccy/go-yaml"
)

//go:embed openapi.yaml
var openAPI []byte

func showOpenAPI(c *gin.Context) error {
	document, err := yaml.YAMLToJSON(openAPI)
	if err == nil {
		c.Data(http.StatusOK, "application/json", document)
	}
	return err
}
