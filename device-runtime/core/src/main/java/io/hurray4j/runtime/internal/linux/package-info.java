/** The Linux system calls behind shared and page-locked memory. Not API. */
@NullMarked
package io.hurray4j.runtime.internal.linux;

import org.jspecify.annotations.NullMarked;
