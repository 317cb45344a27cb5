package dev.ucxjava;

/**
 * A transport that an endpoint uses.
 *
 * @param name UCX's name for it, such as {@code sysv}, {@code tcp} or {@code rc_mlx5}; or {@code
 *     socket} for a managed connection's own socket, whose device is {@code tcp}
 * @param device the device it runs on, such as {@code memory}, {@code lo} or {@code mlx5_0:1}
 */
public record Transport(String name, String device) {
  @Override
  public String toString() {
    return name + "/" + device;
  }
}
