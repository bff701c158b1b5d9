// Package porttest picks ports for the servers that tests start as processes.
package porttest

import (
	"math/rand/v2"
	"net"
	"strconv"
)

// Free returns a loopback port that nothing listens on. It lies below those that
// the system hands to outgoing connections, which could take it before it is used.
func Free() (port string, err error) {
	for range 100 {
		port = strconv.Itoa(10_000 + rand.IntN(20_000))
		var listener net.Listener
		if listener, err = net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			return port, listener.Close()
		}
	}
	return "", err
}
