package dev.ucxjava;

/**
 * What is known of one frame of a list before it is received.
 *
 * @param size its size in bytes
 * @param onDevice whether the sender has it in a GPU's memory
 */
public record Frame(long size, boolean onDevice) {}
