// Sends a few bytes to each address, as a consumer would, and prints what came of it.
package main

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
)

func dial(address string) error {
	scheme, rest, _ := strings.Cut(address, "://")
	if strings.HasPrefix(scheme, "http") {
		response, err := http.Post(address, "application/json", strings.NewReader("{}"))
		if err != nil {
			return err
		}
		return response.Body.Close()
	}
	stream, err := net.Dial(scheme, rest)
	if err != nil {
		return err
	}
	defer stream.Close()
	if _, err = stream.Write([]byte("\x00hello")); err == nil && scheme != "udp" {
		_, err = stream.Read(make([]byte, 1))
	}
	return err
}

func main() {
	for _, address := range os.Args[1:] {
		if err := dial(address); err != nil {
			fmt.Println("failed", address, err)
		} else {
			fmt.Println("done", address)
		}
	}
}
