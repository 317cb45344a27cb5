package dev.ucxjava;

/**
 * How many tag and active messages have passed, and the bytes of their bodies.
 *
 * @param messagesSent the messages that were sent
 * @param bytesSent their bytes
 * @param messagesReceived the messages that arrived, whether taken or not
 * @param bytesReceived their bytes
 */
public record Traffic(
    long messagesSent, long bytesSent, long messagesReceived, long bytesReceived) {}
