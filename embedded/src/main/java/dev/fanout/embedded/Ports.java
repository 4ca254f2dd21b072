package dev.fanout.embedded;

import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;

/** Ports on loopback for the embedded servers. */
public final class Ports {
    private Ports() {}

    /**
     * Returns the port recorded in {@code portFile} if it is free, so that attached commands can reconnect; otherwise
     * allocates and records a new port.
     */
    static int reuseOrAllocate(Path portFile) throws IOException {
        String previousPort = Files.exists(portFile) ? Files.readString(portFile) : "";
        int port;
        try {
            port = probePort(previousPort.matches("\\d{1,5}") ? Integer.parseInt(previousPort) : 0);
        } catch (BindException e) {
            port = findFreePort();
        }
        Files.writeString(portFile, String.valueOf(port));
        return port;
    }

    public static int findFreePort() throws IOException {
        return probePort(0);
    }

    private static int probePort(int port) throws IOException {
        try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }
}
