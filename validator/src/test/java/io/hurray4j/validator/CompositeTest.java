package io.hurray4j.validator;

import static io.hurray4j.codec.Composition.GROUP;
import static io.hurray4j.codec.Composition.OVERLAY_ADD;
import static io.hurray4j.codec.Composition.PARTITION;
import static io.hurray4j.codec.ElementType.INT8;
import static io.hurray4j.codec.MemberRole.BASE;
import static io.hurray4j.codec.MemberRole.CORRECTION;
import static io.hurray4j.validator.Inputs.codes;
import static io.hurray4j.validator.Inputs.tensor;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.hurray4j.codec.Composition;
import io.hurray4j.codec.DescriptorBuilder;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Finding;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Quantization;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.Shard;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class CompositeTest {
  private static DescriptorBuilder head(Composition composition, int members, long... shape) {
    return tensor(INT8, shape).layout(new Layout.Composite(composition, members));
  }

  /** A range of a vector of four. */
  private static DescriptorBuilder range(long start, long length) {
    return tensor(INT8, length).shard(new Shard(Shape.of(4), List.of(start)));
  }

  private static List<Finding> findings(DescriptorBuilder... tensors) throws IOException {
    return Inputs.streamFindings(Inputs.SHALLOW, Inputs.stream(tensors));
  }

  private static Arguments finds(String codes, DescriptorBuilder... tensors) {
    return arguments(codes, tensors);
  }

  static Stream<Arguments> composites() {
    Shard whole = new Shard(Shape.of(4), List.of(0L));
    DescriptorBuilder unsigned = tensor(ElementType.UINT8, 4).shard(whole);
    DescriptorBuilder nested = head(GROUP, 1, 2).shard(whole);
    return Stream.of(
        finds("", head(PARTITION, 3, 4), range(1, 3), range(1, 0), range(0, 1), tensor(INT8, 9)),
        finds("", head(PARTITION, 3, 4), range(0, 0), range(0, 4), range(4, 0)),
        finds(
            "EMPTY_MEMBER_OVERLAPS", head(PARTITION, 3, 4), range(1, 3), range(2, 0), range(0, 1)),
        finds("", head(PARTITION, 2, 4), nested, tensor(ElementType.FLOAT64, 7), range(2, 2)),
        finds("", head(PARTITION, 0, 4, 0)),
        finds("PARTITION_WITHOUT_MEMBERS", head(PARTITION, 0, 4)),
        finds(
            "",
            head(OVERLAY_ADD, 2, 4),
            range(0, 4).memberRole(BASE),
            range(1, 2).memberRole(CORRECTION)),
        finds(
            "QUANTIZED_MEMBER_NOT_FLOAT",
            head(PARTITION, 1, 4),
            tensor(ElementType.UINT8, 4)
                .shard(whole)
                .quantization(new Quantization.PerTensor(1, 0))),
        finds("COMPOSITE_TORN", head(GROUP, 2, 4), range(0, 1)),
        finds("COMPOSITE_TORN", head(GROUP, 1, 4), head(GROUP, 1, 4)),
        finds("PARTITION_GAP", head(PARTITION, 2, 4), range(0, 1), range(2, 2)),
        finds("PARTITION_OVERLAP", head(PARTITION, 2, 4), range(0, 2), range(1, 2)),
        finds("MEMBER_SHARD_MISMATCH", head(PARTITION, 1, 4), tensor(INT8, 4)),
        finds("MEMBER_SHARD_MISMATCH", head(PARTITION, 1, 5), range(0, 4)),
        finds("MEMBER_TYPE_MISMATCH", head(PARTITION, 1, 4), unsigned),
        finds("MEMBER_SECTION_MISMATCH", head(GROUP, 1, 4), range(0, 4).memberRole(BASE)),
        finds("MEMBER_SECTION_MISMATCH", head(OVERLAY_ADD, 1, 4), range(0, 4)),
        finds("OVERLAY_BASE_INVALID", head(OVERLAY_ADD, 1, 4), range(0, 4).memberRole(CORRECTION)),
        finds("OVERLAY_BASE_INVALID", head(OVERLAY_ADD, 1, 4), range(0, 3).memberRole(BASE)),
        finds(
            "OVERLAY_BASE_INVALID",
            head(OVERLAY_ADD, 2, 4),
            range(0, 4).memberRole(BASE),
            range(0, 4).memberRole(BASE)),
        finds("LIMIT_EXCEEDED COMPOSITE_TORN", head(PARTITION, 1_000_001, 4)));
  }

  @ParameterizedTest(name = "{index} {0}")
  @MethodSource("composites")
  void findsJustWhatIsWrong(String expected, DescriptorBuilder[] tensors) throws IOException {
    assertThat(codes(findings(tensors))).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({"8, ''", "9, COMPOSITE_TOO_DEEP"})
  void headsNestEightDeep(int heads, String expected) throws IOException {
    DescriptorBuilder[] tensors = new DescriptorBuilder[heads + 1];
    Arrays.setAll(tensors, i -> i < heads ? head(GROUP, 1, 1) : tensor(INT8, 1));
    assertThat(codes(findings(tensors))).isEqualTo(expected);
  }

  @Test
  void aBadMemberIsNotAlsoBlamedForAGap() throws IOException {
    byte[] bad = Inputs.patch(Inputs.stream(range(0, 2)), 14, "47");
    byte[] stream =
        Inputs.join(Inputs.stream(head(PARTITION, 2, 4)), bad, Inputs.stream(range(2, 2)));
    assertThat(codes(Inputs.streamFindings(Inputs.SHALLOW, stream))).isEqualTo("RESERVED_TYPE_TAG");
  }

  @Property(seed = "10", tries = 1500)
  void theCoverCheckAgreesWithCountingEveryIndex(@ForAll long seed) throws IOException {
    Random random = new Random(seed);
    long[] shape = random.longs(3, 1, 5).toArray();
    List<long[][]> boxes = cut(shape, random);
    for (int moves = random.nextInt(3);
        moves > 0;
        moves--) { // Moving keeps the total volume right.
      long[][] box = boxes.get(random.nextInt(boxes.size()));
      int axis = random.nextInt(3);
      box[0][axis] = random.nextLong(shape[axis] - box[1][axis] + 1);
    }
    List<DescriptorBuilder> tensors =
        new ArrayList<>(List.of(head(PARTITION, boxes.size(), shape)));
    for (long[][] box : boxes) {
      tensors.add(
          tensor(INT8, box[1])
              .shard(new Shard(Shape.of(shape), LongStream.of(box[0]).boxed().toList())));
    }
    List<Finding> findings = findings(tensors.toArray(DescriptorBuilder[]::new));

    for (long n = 0; n < shape[0] * shape[1] * shape[2]; n++) {
      long[] index = {n / shape[2] / shape[1], n / shape[2] % shape[1], n % shape[2]};
      long owners = boxes.stream().filter(box -> contains(box, index)).count();
      if (owners != 1) {
        assertThat(codes(findings)).isEqualTo(owners == 0 ? "PARTITION_GAP" : "PARTITION_OVERLAP");
        assertThat(findings.get(0).message()).startsWith("index " + Arrays.toString(index));
        return;
      }
    }
    boolean overlaps =
        IntStream.range(0, boxes.size())
            .anyMatch(i -> boxes.stream().limit(i).anyMatch(b -> overlap(boxes.get(i), b)));
    assertThat(codes(findings)).isEqualTo(overlaps ? "EMPTY_MEMBER_OVERLAPS" : "");
  }

  private static boolean overlap(long[][] a, long[][] b) {
    return IntStream.range(0, 3)
        .allMatch(k -> a[0][k] < b[0][k] + b[1][k] && b[0][k] < a[0][k] + a[1][k]);
  }

  @ParameterizedTest
  @CsvSource({"1024, 2, ''", "1025, 2, EMPTY_MEMBER_OVERLAPS", "1025, 0, ''"})
  void comparesABoundedNumberOfEmptyMembers(int count, int offset, String expected)
      throws IOException {
    DescriptorBuilder[] tensors = new DescriptorBuilder[count + 3];
    Arrays.fill(tensors, range(offset, 0));
    tensors[0] = head(PARTITION, count + 2, 4);
    tensors[1] = range(0, 2);
    tensors[2] = range(2, 2);
    assertThat(codes(findings(tensors))).isEqualTo(expected);
  }

  /** Returns boxes, each a start and a size, that cover {@code shape} exactly. */
  private static List<long[][]> cut(long[] shape, Random random) {
    List<long[][]> boxes = new ArrayList<>();
    boxes.add(new long[][] {new long[3], shape.clone()});
    for (int cuts = 0; cuts < 8; cuts++) {
      long[][] box = boxes.get(random.nextInt(boxes.size()));
      long[][] rest = {box[0].clone(), box[1].clone()};
      int axis = random.nextInt(3);
      box[1][axis] = random.nextLong(box[1][axis] + 1);
      rest[0][axis] += box[1][axis];
      rest[1][axis] -= box[1][axis];
      boxes.add(rest);
    }
    return boxes;
  }

  private static boolean contains(long[][] box, long[] index) {
    return IntStream.range(0, 3)
        .allMatch(k -> index[k] >= box[0][k] && index[k] < box[0][k] + box[1][k]);
  }

  @Test
  void aFindingNamesTheMemberAndPointsAtItsField() throws IOException {
    int memberAt = head(GROUP, 1, 4).build().encodedLength();
    List<Finding> findings =
        findings(
            head(PARTITION, 1, 4),
            tensor(ElementType.UINT8, 4)
                .shard(new Shard(Shape.of(4), List.of(0L)))
                .memberRole(BASE));

    assertThat(Inputs.places(findings, memberAt))
        .isEqualTo("MEMBER_SECTION_MISMATCH@10 MEMBER_TYPE_MISMATCH@14");
    assertThat(findings.get(0).message())
        .startsWith("member 0 of the partition at 0 has a member section");
    assertThat(
            Inputs.messages(findings(head(OVERLAY_ADD, 1, 4), range(0, 4).memberRole(CORRECTION))))
        .containsExactly(
            "member 0 of the overlay_add at 0 is a correction; the base comes first, and once");
  }

  @Test
  void aBadMemberStillCountsAndABadHeadExcusesWhatFollows() throws IOException {
    byte[] badMember = Inputs.patch(Inputs.stream(range(0, 2)), 14, "47");
    byte[] badHead = Inputs.patch(Inputs.stream(head(GROUP, 1, 4)), 14, "47");
    byte[] ofOne = Inputs.stream(head(PARTITION, 1, 4));
    byte[] ofThree = Inputs.stream(head(PARTITION, 3, 4));
    byte[] loose = Inputs.stream(tensor(INT8, 9));

    assertThat(codesOf(ofOne, badMember, loose)).isEqualTo("RESERVED_TYPE_TAG");
    assertThat(codesOf(ofThree, badMember)).isEqualTo("RESERVED_TYPE_TAG COMPOSITE_TORN");
    assertThat(codesOf(ofThree, badHead, loose)).isEqualTo("RESERVED_TYPE_TAG");
  }

  private static String codesOf(byte[]... tensors) throws IOException {
    return codes(Inputs.streamFindings(Inputs.SHALLOW, Inputs.join(tensors)));
  }

  @Test
  void aPartitionMayHaveAsManyMembersAsTheLimit() throws IOException {
    Validator limited = Inputs.SHALLOW.withLimits(Limits.defaults().withMaxTensors(2));

    assertThat(
            Inputs.streamFindings(
                limited, Inputs.stream(head(PARTITION, 2, 4), range(0, 2), range(2, 2))))
        .isEmpty();
  }
}
