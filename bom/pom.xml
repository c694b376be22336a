<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <!-- The parent inherits from this, not the other way, so importing it sets only our own versions. -->
  <groupId>io.hurray4j</groupId>
  <artifactId>hurray4j-bom</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>

  <name>hurray4j BOM</name>
  <description>The versions of hurray4j's libraries.</description>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.hurray4j</groupId>
        <artifactId>hurray4j-codec</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.hurray4j</groupId>
        <artifactId>hurray4j-validator</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.hurray4j</groupId>
        <artifactId>hurray4j-formats</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.hurray4j</groupId>
        <artifactId>hurray4j-runtime</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.hurray4j</groupId>
        <artifactId>hurray4j-transport</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.hurray4j</groupId>
        <artifactId>hurray4j-workers</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.hurray4j</groupId>
        <artifactId>hurray4j-micrometer</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.hurray4j</groupId>
        <artifactId>hurray4j-runtime-contract</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.hurray4j</groupId>
        <artifactId>hurray4j-runtime-cuda</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.hurray4j</groupId>
        <artifactId>hurray4j-runtime-opencl</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.hurray4j</groupId>
        <artifactId>hurray4j-conformance</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-clean-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>
</project>
