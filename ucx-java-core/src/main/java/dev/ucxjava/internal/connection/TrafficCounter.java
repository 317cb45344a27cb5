package dev.ucxjava.internal.connection;

import dev.ucxjava.Traffic;

/** Counts the messages of a connection, or of many, and the bytes of their bodies. */
public final class TrafficCounter {
  private long messagesSent;
  private long bytesSent;
  private long messagesArrived;
  private long bytesArrived;

  public void sent(long size) {
    messagesSent++;
    bytesSent += size;
  }

  public void arrived(long size) {
    messagesArrived++;
    bytesArrived += size;
  }

  public long messagesSent() {
    return messagesSent;
  }

  public long messagesArrived() {
    return messagesArrived;
  }

  public Traffic snapshot() {
    return new Traffic(messagesSent, bytesSent, messagesArrived, bytesArrived);
  }

  void addSentBy(TrafficCounter other) {
    messagesSent += other.messagesSent;
    bytesSent += other.bytesSent;
  }
}
