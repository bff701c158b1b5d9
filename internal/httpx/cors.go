package httpx

import "net/http"

// CORS lets a page on any origin call next, never with its cookies, and answers
// OPTIONS itself.
func CORS(next http.Handler) http.Handler {
	anyOrigin, exposed := []string{"*"}, []string{"WWW-Authenticate, Retry-After, ETag"}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header["Access-Control-Allow-Origin"] = anyOrigin
		header["Access-Control-Expose-Headers"] = exposed
		if r.Method != http.MethodOptions {
			next.ServeHTTP(w, r)
			return
		}
		header.Set("Access-Control-Allow-Methods", "GET, POST, OPTIONS")
		// The wildcard does not cover Authorization.
		header.Set("Access-Control-Allow-Headers", "*, Authorization, Content-Type, Mcp-Protocol-Version")
		header.Set("Access-Control-Max-Age", "7200")
		w.WriteHeader(http.StatusNoContent)
	})
}
