package dev.fanout.worker.internal.http;

import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.StepException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Classifies hosts as public or private, to prevent server-side request forgery by data from a public host. */
public final class PrivateAddressFilter {
    private static final Logger log = LoggerFactory.getLogger(PrivateAddressFilter.class);

    public interface Resolver {
        InetAddress[] resolve(String host) throws UnknownHostException;
    }

    private final Resolver resolver;

    PrivateAddressFilter(Resolver resolver) {
        this.resolver = resolver;
    }

    /** Returns true if {@code host} has a public address, or does not resolve locally (a proxy may resolve it). */
    boolean isPublic(String host) {
        try {
            return !Arrays.stream(resolver.resolve(host)).allMatch(PrivateAddressFilter::isPrivate);
        } catch (UnknownHostException e) {
            return true;
        }
    }

    /** Validates {@code host} before a proxy connects to it. A host that does not resolve locally is accepted. */
    void rejectPrivateHost(String host) {
        try {
            resolvePublicAddresses(host);
        } catch (UnknownHostException e) {
            log.debug("Host {} does not resolve locally", host, e);
        }
    }

    /**
     * Resolves {@code host} and throws if any address is private. Connecting to exactly the returned addresses
     * prevents DNS rebinding.
     */
    InetAddress[] resolvePublicAddresses(String host) throws UnknownHostException {
        InetAddress[] addresses = resolver.resolve(host);
        if (Arrays.stream(addresses).anyMatch(PrivateAddressFilter::isPrivate)) {
            throw StepException.permanent(
                    ErrorCode.REQUEST,
                    "rejected " + host + ": a private address from a public host, which the job file does not name");
        }
        return addresses;
    }

    static boolean isPrivate(InetAddress address) {
        byte[] bytes = address.getAddress();
        if (address.isLoopbackAddress()
                || address.isAnyLocalAddress()
                || address.isLinkLocalAddress()
                || address.isSiteLocalAddress()
                || address.isMulticastAddress()) {
            return true;
        }
        int firstOctet = Byte.toUnsignedInt(bytes[0]);
        if (bytes.length == 4) {
            boolean isCarrierGrade = firstOctet == 100 && (bytes[1] & 0xC0) == 64;
            return firstOctet == 0 || firstOctet >= 240 || isCarrierGrade;
        }
        boolean isUniqueLocal = (firstOctet & 0xFE) == 0xFC;
        return isUniqueLocal || (firstOctet == 0 && wrapsPrivateAddress(bytes));
    }

    /** NAT64 and IPv4-compatible addresses embed the target IPv4 address in their last four bytes. */
    private static boolean wrapsPrivateAddress(byte[] bytes) {
        try {
            return isPrivate(InetAddress.getByAddress(Arrays.copyOfRange(bytes, 12, 16)));
        } catch (UnknownHostException e) {
            throw new IllegalStateException("a 4-byte array must be a valid IPv4 address", e);
        }
    }
}
