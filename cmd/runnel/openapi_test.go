package main

import (
	"bytes"
	"io"
	"net/http"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var documentedRoutes = sync.OnceValues(func() (routers.Router, error) {
	document, err := openapi3.NewLoader().LoadFromFile("../../api/openapi.yaml")
	if err != nil {
		return nil, err
	}
	return gorillamux.NewRouter(document)
})

// checkDocumented holds a reply to the OpenAPI document.
func checkDocumented(t *testing.T, reply *http.Response, body []byte) {
	t.Helper()
	router, err := documentedRoutes()
	require.NoError(t, err)
	route, parameters, err := router.FindRoute(reply.Request)
	if reply.Request.URL.Path == "/console/" {
		return // a page, and no call
	} else if err != nil {
		assert.GreaterOrEqual(t, reply.StatusCode, 400, "%s is not in the document", reply.Request.URL)
		return
	}
	assert.NoError(t, openapi3filter.ValidateResponse(t.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: reply.Request, PathParams: parameters, Route: route},
		Status:                 reply.StatusCode, Header: reply.Header, Body: io.NopCloser(bytes.NewReader(body)),
	}), reply.Request.URL)
}

func TestTheDaemonServesItsOpenAPIDocument(t *testing.T) {
	t.Parallel()
	document, err := openapi3.NewLoader().LoadFromData([]byte(newSite(t).must("GET", "/openapi.json", "")))
	require.NoError(t, err)
	assert.NoError(t, document.Validate(t.Context()))
}
