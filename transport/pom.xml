<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.hurray4j</groupId>
    <artifactId>hurray4j-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>hurray4j-transport</artifactId>
  <name>hurray4j transport</name>
  <description>Netty handlers that hand Hurray tensors to another process.</description>

  <properties>
    <!-- Some tests wait for real timers. A second JVM runs the others meanwhile. -->
    <forkCount>2</forkCount>
    <protobuf.package>io.hurray4j.transport.internal.protobuf</protobuf.package>
    <test.jvm.flags>-Dio.netty.leakDetection.level=paranoid -Dio.netty.customResourceLeakDetector=io.hurray4j.transport.LeakRecorder -Djunit.jupiter.extensions.autodetection.enabled=true</test.jvm.flags>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.hurray4j</groupId>
      <artifactId>hurray4j-validator</artifactId>
    </dependency>
    <dependency>
      <groupId>io.hurray4j</groupId>
      <artifactId>hurray4j-runtime</artifactId>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-handler</artifactId>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-transport-classes-epoll</artifactId>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-transport-native-epoll</artifactId>
      <classifier>linux-x86_64</classifier>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-transport-native-epoll</artifactId>
      <classifier>linux-aarch_64</classifier>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>io.hurray4j</groupId>
      <artifactId>hurray4j-runtime-cuda</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.hurray4j</groupId>
      <artifactId>hurray4j-runtime-opencl</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.hurray4j</groupId>
      <artifactId>hurray4j-child-jvm</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>io.github.ascopes</groupId>
        <artifactId>protobuf-maven-plugin</artifactId>
        <executions>
          <execution>
            <goals>
              <goal>generate</goal>
            </goals>
            <configuration>
              <sourceDirectories>
                <sourceDirectory>${project.basedir}/../spec</sourceDirectory>
              </sourceDirectories>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <!--
        Generated code refuses a Protobuf runtime older than its own, and applications bring theirs.
        So we carry ours under another name. It is relocated before compiling, and not as the jar is
        made, so that the tests and the other modules run on the classes that users get.
        protobuf-javalite is smaller, but takes five times as long for an envelope, and uses
        sun.misc.Unsafe in a way that JDK 25 warns about.
      -->
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <id>fetch-protobuf</id>
            <phase>generate-sources</phase>
            <goals>
              <goal>copy</goal>
            </goals>
            <configuration>
              <artifact>com.google.protobuf:protobuf-java:${protobuf.version}</artifact>
              <outputDirectory>${project.build.directory}/protobuf</outputDirectory>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-antrun-plugin</artifactId>
        <dependencies>
          <dependency>
            <groupId>org.pantsbuild</groupId>
            <artifactId>jarjar</artifactId>
            <version>1.7.2</version>
          </dependency>
        </dependencies>
        <executions>
          <execution>
            <id>relocate-protobuf</id>
            <phase>process-sources</phase>
            <goals>
              <goal>run</goal>
            </goals>
            <configuration>
              <target>
                <property name="relocated" value="${project.build.directory}/protobuf/relocated-${protobuf.version}.jar"/>
                <taskdef name="jarjar" classname="org.pantsbuild.jarjar.JarJarTask" classpathref="maven.plugin.classpath"/>
                <jarjar destfile="${relocated}">
                  <zipfileset src="${project.build.directory}/protobuf/protobuf-java-${protobuf.version}.jar" includes="com/**/*.class"/>
                  <rule pattern="com.google.protobuf.**" result="${protobuf.package}.@1"/>
                </jarjar>
                <unzip src="${relocated}" dest="${project.build.outputDirectory}" overwrite="false">
                  <patternset includes="io/**"/>
                </unzip>
                <replace dir="${project.build.directory}/generated-sources" includes="**/*.java" encoding="UTF-8"
                         token="com.google.protobuf." value="${protobuf.package}."/>
              </target>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
